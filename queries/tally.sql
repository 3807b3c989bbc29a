-- Links every hit to the miss that wrote its answer, then counts by group or by entry.
-- `cachelint diversity` and `cachelint collapse` run this with their own input block.
-- One scan, no settings, no temporary table. A hash of 0 stands for "not logged".
WITH
-- begin input
    false AS by_entry,  -- true lists the entries to evict
    1000 AS max_groups,
    0 AS sample_size,
    log AS (
        SELECT
            toString(request_id) AS log_request_id,
            toDateTime64(timestamp, 6, 'UTC') AS log_timestamp,
            toString(model) AS log_model,
            toBool(cache_hit) AS log_cache_hit,
            ifNull(request_body, '') AS log_request_body,
            ifNull(response_body, '') AS log_response_body,
            '' AS log_request_hash, '' AS log_response_hash,
            '' AS log_response_id, '' AS log_origin_id, '' AS log_tenant, '' AS log_user,
            false AS log_has_links,
            [log_model] AS log_scope,
            [log_model] AS log_group,
            timestamp >= now() - INTERVAL 24 HOUR AS log_selected
        FROM request_logs
        WHERE timestamp >= now() - INTERVAL 8 DAY AND (log_selected OR NOT log_cache_hit)
    ),
-- end input
    [
        'cache_control', 'correlation_id', 'idempotency_key', 'litellm_call_id',
        'litellm_trace_id', 'metadata', 'prompt_cache_breakpoint', 'prompt_cache_key',
        'prompt_cache_options', 'prompt_cache_retention', 'request_id', 'safety_identifier',
        'service_tier', 'span_id', 'store', 'stream', 'stream_options', 'timeout', 'trace_id',
        'traceparent', 'user'
    ] AS harmless_fields,
    [
        ('frequency_penalty', '0'), ('logprobs', 'false'), ('n', '1'),
        ('parallel_tool_calls', 'true'), ('presence_penalty', '0'),
        ('response_format', '{"type":"text"}'), ('temperature', '1'), ('tool_choice', 'auto'),
        ('top_p', '1')
    ] AS defaults,
    (name, value) -> NOT has(harmless_fields, name) AND value NOT IN ('', '[]', '{}') AS matters,
    text -> match(
        substring(text, 1, 65), '(?i)^\\s*(|\\{\\}|\\[\\]|null|\\W{0,3}redacted([-_ ]by[-_ ]\\w+)?\\W{0,3})\\s*$'
    ) AND length(text) <= 64 AS is_placeholder,
    content -> if(
        startsWith(content, '[{') AND JSONLength(content) = 1
            AND JSONExtractString(content, 1, 'type') = 'text',
        JSONExtractString(content, 1, 'text'),
        content
    ) AS sole_text,
    parsed AS (
        SELECT
            *,
            JSONExtract(log_request_body, 'Map(String, String)') AS fields,
            JSONExtract(
                if(mapContains(fields, 'messages'), fields['messages'], log_request_body),
                'Array(Map(String, String))'
            ) AS messages,
            arrayExists(m -> m['role'] != '', messages) AS is_chat,
            arrayFilter(m -> m['role'] NOT IN ('system', 'developer'), messages) AS turns,
            JSONExtract(log_response_body, 'Tuple(
                id String,
                error String,
                choices Array(Tuple(message Tuple(
                    content String, refusal String, function_call String,
                    tool_calls Array(Tuple(function Tuple(name String, arguments String), custom String))
                ))),
                object String
            )') AS response,
            arrayMap(choice -> choice.message, response.choices) AS replies
        FROM log
    ),
    keyed AS (
        SELECT
            log_timestamp AS time, log_request_id AS id, log_model AS model,
            log_tenant AS tenant, log_user AS user, log_origin_id AS link,
            log_group AS by_values, log_selected AS selected, log_has_links AS has_links,
            ifNull(log_cache_hit, false) AS hit,
            isNull(log_cache_hit) AS no_flag,
            cityHash64(log_scope) AS scope,
            cityHash64(log_request_body) AS locator,
            multiIf(
                is_placeholder(log_request_body), if(log_request_hash = '', 0, cityHash64(log_request_hash)),
                NOT is_chat, if(fields['messages'] = '[]', 0, locator),
                arrayAll(
                    m -> is_placeholder(m['content']) AND m['tool_calls'] = '' AND m['tool_call_id'] = '',
                    if(empty(turns), messages, turns)
                ), 0,
                cityHash64(
                    arrayMap(m -> cityHash64(
                        replaceOne(m['role'], 'developer', 'system'),
                        sole_text(m['content']),
                        mapSort(mapFilter((k, v) -> k NOT IN ('role', 'content') AND matters(k, v), m))
                    ), messages),
                    mapSort(mapApply(
                        (k, v) -> (
                            replaceOne(k, 'max_completion_tokens', 'max_tokens'),
                            if(k = 'stop' AND NOT startsWith(v, '['), toJSONString([v]), v)
                        ),
                        mapFilter(
                            (k, v) -> k != 'messages' AND matters(k, v) AND NOT has(defaults, (k, v)),
                            fields
                        )
                    ))
                )
            ) AS request,
            multiIf(
                is_placeholder(log_response_body), if(log_response_hash = '', 0, cityHash64(log_response_hash)),
                position(log_response_body, '"message"') > 0 AND notEmpty(replies), cityHash64(replies),
                response.error != '', cityHash64(response.error),
                cityHash64(log_response_body)
            ) AS answer,
            if(
                log_response_id = '' AND (notEmpty(replies) OR response.error != ''),
                response.id, log_response_id
            ) AS answer_id
        FROM parsed
    ),
    -- A hit names its origin by the logged link or a reused response id: its ticket.
    -- Where links are logged, a miss answers to its request id too, through a copy of its row.
    by_ticket AS (
        SELECT
            *,
            copy_flag AS is_copy,
            if(request = 0, 0, cityHash64(request, scope)) AS identity,
            (time, id, identity, locator, scope, answer_id) AS self,
            multiIf(is_copy, id, hit AND link != '', link, answer_id) AS ticket,
            countIf(NOT hit) OVER same_ticket AS ticket_misses,
            ticket != '' AND ticket_misses > 0
                AND minIf(identity, NOT hit) OVER same_ticket = maxIf(identity, NOT hit) OVER same_ticket
                AS ticket_found,
            ticket != '' AND ticket_misses = 0 AND (
                link != '' OR (
                    count() OVER same_ticket > 1
                    AND min(answer) OVER same_ticket = max(answer) OVER same_ticket
                )
            ) AS origin_out_of_reach,
            argMin(self, (hit, time, id)) OVER same_ticket AS ticket_first
        FROM keyed
        ARRAY JOIN if(has_links AND NOT hit, [false, true], [false]) AS copy_flag
        WINDOW same_ticket AS (PARTITION BY cityHash64(ticket))
    ),
    by_answer AS (
        SELECT
            *,
            answer != 0 AND identity != 0 AND countIf(NOT hit) OVER same_request > 0 AS same_found,
            answer != 0 AND NOT origin_out_of_reach AND countIf(NOT hit) OVER same_answer > 0 AS produced,
            minIf(identity, NOT hit) OVER same_answer = maxIf(identity, NOT hit) OVER same_answer
                AS one_producer,
            multiIf(
                ticket_found, ticket_first,
                same_found, anyLastIf(self, NOT hit) OVER same_request,
                origin_out_of_reach, ticket_first,
                anyLastIf(self, NOT hit) OVER same_answer
            ) AS peer
        FROM by_ticket
        WHERE NOT is_copy
        WINDOW
            same_answer AS (PARTITION BY answer ORDER BY time, hit, id ROWS UNBOUNDED PRECEDING),
            same_request AS (PARTITION BY answer, identity ORDER BY time, hit, id ROWS UNBOUNDED PRECEDING)
    ),
    linked AS (
        SELECT
            *,
            ticket_found OR same_found OR (produced AND one_producer) AS has_origin,
            hit AND identity != 0 AND NOT has_origin AND produced AS is_ambiguous,
            hit AND identity != 0 AND (has_origin OR origin_out_of_reach)
                AND peer.3 != 0 AND peer.3 != identity AS differs,
            hit AND NOT (has_origin AND identity != 0 AND peer.3 != 0) AS is_unchecked,
            differs OR is_ambiguous AS suspect,
            if(has_origin OR origin_out_of_reach, cityHash64(peer), answer) AS entry,
            if(answer = 0 AND answer_id != '', cityHash64(answer_id), answer) AS answer_or_id
        FROM by_answer
        WHERE selected
    ),
    tallies AS (
        SELECT
            if(by_entry, [toString(if(hit, entry, 0))], by_values) AS values,
            count() AS requests,
            countIf(hit) AS hits,
            countIf(no_flag) AS unflagged,
            uniqExactIf(request, hit AND request != 0) AS unique_requests,
            uniqExactIf(answer_or_id, hit AND answer_or_id != 0) AS unique_responses,
            uniqExactIf(entry, hit AND entry != 0) AS entries,
            countIf(suspect) AS differing,
            countIf(is_ambiguous) AS ambiguous,
            countIf(is_unchecked) AS unchecked,
            minIfOrNull(time, hit) AS first_seen,
            maxIfOrNull(time, hit) AS last_seen,
            minIfOrNull(time, suspect) AS first_differing,
            uniqExactIf(tenant, (suspect OR is_unchecked) AND tenant != '') AS tenants,
            uniqExactIf(user, (suspect OR is_unchecked) AND user != '') AS users,
            arraySlice(arraySort(groupUniqArrayIf(tenant, (suspect OR is_unchecked) AND tenant != '')), 1, 10)
                AS tenant_names,
            argMinIf(
                (id, model, has_origin, if(has_origin, peer.2, link), if(has_origin, peer.6, answer_id)),
                (time, id), hit
            ) AS first_hit,
            -- Spread over time by arithmetic that Polars repeats, so both engines draw alike.
            arrayMap(drawn -> (drawn.2, drawn.3, drawn.4), groupArraySortedIf(sample_size + 1)(
                (toUnixTimestamp64Micro(time) % 1000003 * 618035 % 1000003, locator, peer.4, scope = peer.5),
                differs
            )) AS sample
        FROM linked
        GROUP BY values
    )
-- Even if no entry is listed, one row comes back to carry the totals.
SELECT
    * EXCEPT (first_hit, sample),
    NOT by_entry OR (
        values != ['0'] AND (differing > 0 OR (unchecked > 0 AND unique_requests > 1))
    ) AS listed,
    first_hit.1 AS first_hit_id,
    first_hit.2 AS model,
    first_hit.3 AS has_origin,
    first_hit.4 AS origin_id,
    first_hit.5 AS response_id,
    arraySlice(sample, 1, sample_size) AS pairs,
    countIf(listed) OVER () AS all_groups,
    sum(requests) OVER () AS all_requests,
    sum(hits) OVER () AS all_hits,
    sum(unchecked) OVER () AS all_unchecked
FROM tallies
QUALIFY listed OR (all_groups = 0 AND row_number() OVER () = 1)
ORDER BY listed DESC, if(by_entry, unique_requests, differing + unchecked) DESC, hits DESC, first_seen, values
LIMIT max_groups
