"""The incident's five columns: incident_query.py chdb|duckdb LOG, or table FOLDER SINCE

With `tally`, chdb runs cachelint's own query on LOG.
"""

import re
import sys
from pathlib import Path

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

engine, place, *since = sys.argv[1:]
if engine == "duckdb":
    import duckdb

    print(duckdb.execute(DUCKDB, [place]).fetchall())
else:
    import chdb

    if engine == "table":
        sql = CLICKHOUSE.format("request_logs WHERE timestamp >= {since:Date}")
        print(chdb.connect(place).query(sql, params={"since": since[0]}))
    elif engine == "tally":
        sql = (Path(__file__).parents[2] / "queries/tally.sql").read_text()
        sql = re.sub(r"now\(\) - INTERVAL \d+ \w+", "toDateTime(0)", sql)
        sql = sql.replace("FROM request_logs", "FROM file({log:String})")
        print(chdb.query(sql, params={"log": place}))
    else:
        print(chdb.query(CLICKHOUSE.format("file({log:String})"), params={"log": place}))
