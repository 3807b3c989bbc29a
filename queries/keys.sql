-- A draw of the hits, as hashes, with the misses that may have written their answers.
-- Its memory follows the size of the draw, and not that of the table.
-- A hash of 0 stands for "not logged".
WITH
-- begin input
    false AS same_request_only,
    20 AS misses_are_rarer_by,
    [''] AS with_ids,  -- hits that are drawn whatever their hash
    log AS (
        SELECT
            toString(request_id) AS log_request_id,
            toDateTime64(timestamp, 6, 'UTC') AS log_timestamp,
            toString(model) AS log_model,
            '' AS log_tenant,
            '' AS log_user,
            '' AS log_origin_id,
            JSONExtractString(ifNull(response_body, ''), 'id') AS log_response_id,
            '' AS log_cache_key,
            log_model AS log_group,
            cityHash64(ifNull(request_body, '')) AS log_request,
            cityHash64(log_request, log_model) AS log_identity,
            cityHash64(JSONExtractRaw(ifNull(response_body, ''), 'choices')) AS log_answer,
            timestamp >= now() - INTERVAL 24 HOUR AS log_selected,
            toBool(ifNull(cache_hit, false)) AS log_cache_hit,
            intDiv(4294967296, 10) AS log_bar  -- one hit in ten
        FROM request_logs
        WHERE timestamp >= now() - INTERVAL 8 DAY AND (log_selected OR NOT log_cache_hit)
    ),
-- end input
    marked AS (
        SELECT
            *,
            cityHash64(log_request_id, log_timestamp) % 4294967296 AS random_key,
            if(
                log_cache_hit,
                random_key < log_bar OR has(with_ids, log_request_id),
                log_selected AND random_key < intDiv(log_bar, misses_are_rarer_by)
            ) AS is_drawn,
            if(same_request_only, cityHash64(log_answer, log_identity), log_answer) AS by_answer
        FROM log
    ),
    -- What leads from a drawn hit to its origin.
    leads AS (
        SELECT arrayJoin(
            [by_answer, cityHash64(if(log_origin_id != '', log_origin_id, log_response_id))]
        ) AS lead
        FROM marked
        WHERE log_cache_hit AND is_drawn AND lead NOT IN (0, cityHash64(''))
    ),
    -- Why a row that is not drawn may be needed. Of those with the same reason, one is sent.
    needed AS (
        SELECT
            *,
            log_cache_hit AND log_request % 4294967296 < log_bar AS counts_request,
            log_cache_hit AND log_answer % 4294967296 < log_bar AS counts_answer,
            NOT log_cache_hit AND by_answer GLOBAL IN (SELECT lead FROM leads) AS has_answer,
            NOT log_cache_hit AND cityHash64(log_response_id) GLOBAL IN (SELECT lead FROM leads)
                AS has_response_id,
            NOT log_cache_hit AND cityHash64(log_request_id) GLOBAL IN (SELECT lead FROM leads)
                AS is_linked_to
        FROM marked
    )
SELECT
    argMin(log_request_id, log_timestamp) AS request_id,
    min(log_timestamp) AS timestamp,
    argMin(log_model, log_timestamp) AS model,
    argMin(log_tenant, log_timestamp) AS tenant,
    argMin(log_user, log_timestamp) AS user,
    argMin(log_origin_id, log_timestamp) AS origin_id,
    argMin(log_response_id, log_timestamp) AS response_id,
    argMin(log_cache_key, log_timestamp) AS cache_key,
    argMin(log_group, log_timestamp) AS `group`,
    argMin(log_request, log_timestamp) AS request,
    argMin(log_identity, log_timestamp) AS identity,
    argMin(log_answer, log_timestamp) AS answer,
    argMin(log_selected, log_timestamp) AS selected,
    any(log_cache_hit) AS cache_hit,
    any(is_drawn) AS drawn,
    min(log_identity) != max(log_identity) AS crowded
FROM needed
WHERE is_drawn OR counts_request OR counts_answer OR has_answer OR has_response_id OR is_linked_to
GROUP BY if(is_drawn, rand64(), cityHash64(
    log_cache_hit * cityHash64(log_group),
    counts_request * log_request,
    counts_answer * log_answer,
    has_answer * by_answer,
    has_response_id * cityHash64(log_response_id),
    is_linked_to * cityHash64(log_request_id)
))
