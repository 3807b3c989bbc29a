-- The requests and hits of each group. It reads no body.
WITH
-- begin input
    log AS (
        SELECT
            toString(request_id) AS log_request_id,
            toString(model) AS log_group,
            toBool(cache_hit) AS log_cache_hit,
            true AS log_selected
        FROM request_logs
        WHERE timestamp >= now() - INTERVAL 24 HOUR
    )
-- end input
SELECT
    if(log_selected, log_group, NULL) AS `group`,
    count() AS rows,
    countIf(log_selected) AS requests,
    countIf(ifNull(log_cache_hit, false)) AS hits,
    countIf(isNull(log_cache_hit)) AS unflagged,
    -- Python reads these rows, and then names what keys.sql is to hash.
    groupArrayIf(10)(log_request_id, ifNull(log_cache_hit, false)) AS some_hits,
    groupArrayIf(10)(log_request_id, NOT ifNull(log_cache_hit, false)) AS some_misses
FROM log
GROUP BY `group`
LIMIT 100001
