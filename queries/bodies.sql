-- The request bodies behind the sample that tally.sql drew. A body too large to judge stays put.
WITH
-- begin input
    [0] AS locators,  -- from the `pairs` column of tally.sql
    1000000 AS max_bytes,
    log AS (
        SELECT ifNull(request_body, '') AS log_request_body, ['', '', ''] AS log_beside
        FROM request_logs
        WHERE timestamp >= now() - INTERVAL 8 DAY
    )
-- end input
SELECT
    cityHash64(log_request_body, log_beside) AS locator,
    any(log_request_body) AS body,
    any(log_beside) AS beside
FROM log
WHERE locator IN locators AND length(log_request_body) <= max_bytes
GROUP BY locator
