"""A ClickHouse table of distinct copies of a log: load_table.py LOG COPIES FOLDER

Each copy is one day. A second table, `keyed_logs`, shares its files and adds the stored keys.
"""

import sys
from pathlib import Path

import chdb

log, copies, folder = sys.argv[1:]
engine = chdb.connect(folder)
engine.query("""
CREATE TABLE request_logs (
    request_id String, timestamp DateTime64(6, 'UTC'), model LowCardinality(String),
    tenant LowCardinality(String), user String, cache_hit Bool,
    request_body String, response_body String
) ENGINE = MergeTree PARTITION BY toDate(timestamp) ORDER BY (model, timestamp)
""")
for copy in range(int(copies)):
    # A mark before each question and each answer keeps the copies from sharing entries.
    engine.query(
        f"""
        INSERT INTO request_logs SELECT
            concat(request_id, '-{copy}'), timestamp + INTERVAL {copy} DAY, model, tenant, user,
            cache_hit,
            replaceOne(request_body, '"user","content":"', '"user","content":"{"q" * (copy + 1)} '),
            replaceOne(
                replaceOne(response_body, '"content":"', '"content":"{copy} '),
                'cmpl-', 'cmpl-{copy}-'
            )
        FROM file({{log:String}})
        """,
        params={"log": log},
    )
engine.query("CREATE TABLE keyed_logs CLONE AS request_logs")
engine.query("SET mutations_sync = 1")
stored_keys = (Path(__file__).parents[1] / "queries/stored_keys.sql").read_text()
for statement in stored_keys.replace("request_logs", "keyed_logs").split(";\n")[:-1]:
    engine.query(statement)
