"""The incident's five columns: incident_query.py chdb|duckdb LOG, or table FOLDER SINCE UNTIL"""

import sys

CLICKHOUSE = """
SELECT model, count() AS requests, countIf(cache_hit) AS hits,
    uniqExactIf(cityHash64(request_body), cache_hit) AS unique_requests,
    uniqExactIf(substring(response_body, 1, 200), cache_hit) AS unique_responses
FROM {} GROUP BY model
"""
DUCKDB = """
SELECT model, count(*), count(*) FILTER (cache_hit),
    count(DISTINCT hash(request_body)) FILTER (cache_hit),
    count(DISTINCT response_body[:200]) FILTER (cache_hit)
FROM read_parquet(?) GROUP BY model
"""

engine, place, *window = sys.argv[1:]
if engine == "duckdb":
    import duckdb

    print(duckdb.execute(DUCKDB, [place]).fetchall())
else:
    import chdb

    if engine == "table":
        rows = "request_logs WHERE timestamp >= {since:Date} AND timestamp < {until:Date}"
        parameters = dict(zip(["since", "until"], window, strict=True))
        print(chdb.connect(place).query(CLICKHOUSE.format(rows), params=parameters))
    else:
        print(chdb.query(CLICKHOUSE.format("file({log:String})"), params={"log": place}))
