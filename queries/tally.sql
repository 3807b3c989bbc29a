-- Links every hit to the miss that wrote its answer, then counts by group or by entry.
-- `cachelint diversity` and `cachelint collapse` run this with their own input block.
-- No settings, no temporary table. A hash of 0 stands for "not logged".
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
            ['', '', ''] AS log_beside,  -- system prompt, parameters and tools, if logged apart
            false AS log_truncated, false AS log_without_settings, false AS log_has_links,
            [log_model] AS log_scope,
            [log_model] AS log_group,
            timestamp >= now() - INTERVAL 24 HOUR AS log_selected
        FROM request_logs
        WHERE timestamp >= now() - INTERVAL 8 DAY AND (log_selected OR NOT log_cache_hit)
    ),
-- end input
    [
        'cachePoint', 'cache_control', 'correlation_id', 'idempotency_key', 'litellm_call_id',
        'litellm_trace_id', 'metadata', 'prompt_cache_breakpoint', 'prompt_cache_key',
        'prompt_cache_options', 'prompt_cache_retention', 'requestMetadata', 'request_id',
        'safety_identifier', 'service_tier', 'span_id', 'store', 'stream', 'stream_options',
        'timeout', 'trace_id', 'traceparent', 'user'
    ] AS harmless_fields,
    [
        ('frequency_penalty', '0'), ('logprobs', 'false'), ('n', '1'),
        ('parallel_tool_calls', 'true'), ('presence_penalty', '0'),
        ('response_format', '{"type":"text"}'), ('temperature', '1'), ('tool_choice', 'auto'),
        ('top_p', '1')
    ] AS defaults,
    ['contents', 'input', 'prompt', 'system', 'instructions', 'systemInstruction', 'system_instruction']
        AS text_fields,
    ['error', 'type', 'id', 'request_id', 'status', 'code', 'message', 'object'] AS error_keys,
    '(?i)^\\s*(|\\{\\}|\\[\\]|null|\\W{0,3}redacted([-_ ]by[-_ ]\\w+)?\\W{0,3})\\s*$' AS placeholder,
    -- Each step names its own functions, since ClickHouse 24 cannot see those of an outer WITH.
    answered AS (
        WITH
            text -> length(text) <= 64 AND match(substring(text, 1, 64), placeholder) AS is_placeholder,
            text -> if(startsWith(text, '"{') OR startsWith(text, '"['), JSONExtractString(text), text)
                AS decoded_once
        SELECT
            *,
            decoded_once(log_response_body) AS response_body,
            JSONExtract(response_body, 'Tuple(
                id String, responseId String, error String, type String,
                choices Array(Tuple(message Tuple(
                    content String, refusal String, function_call String,
                    tool_calls Array(Tuple(function Tuple(name String, arguments String), custom String))
                )))
            )') AS response,
            arrayMap(choice -> choice.message, response.choices) AS replies,
            notEmpty(replies) AND position(response_body, '"message"') > 0 AS is_chat_answer,
            -- Other providers' answers, bare messages and streams: their texts, without the envelope.
            if(is_chat_answer, '', response_body) AS other_body,
            match(other_body, '(?s)^\\s*([\\[{:]|data:|event:).*("role": ?"(assistant|model)"|"(choices|candidates|delta)":|"type": ?"(text|output_text|tool_call|function_call)")')
                AS is_other_answer,
            arrayStringConcat(arrayMap(quoted -> JSONExtractString(quoted), extractAll(
                if(is_other_answer, other_body, ''),
                '"(?:text|content|refusal|name|arguments|partial_json)": ?("(?:[^"\\\\]|\\\\.)*")'
            ))) AS other_text,
            if(
                match(other_body, '"(?:input|args|arguments)": ?[{"]') AND NOT match(other_body, '"(?:choices|object)":'),
                replaceRegexpAll(other_body, '"(?:\\w*(?:id|Id)|usage\\w*|metrics)": ?("[^"]*"|\\{[^{}]*\\})', ''),
                ''
            ) AS other_calls,
            multiIf(is_chat_answer, tupleElement(replies[1], 'content'), is_other_answer, other_text, response_body) AS answer_text,
            multiIf(
                is_placeholder(response_body) OR response.type = 'encrypted'
                    OR (length(answer_text) <= 64
                        AND match(substring(answer_text, 1, 64), '(?i)^(\\{"text": ?")?\\W{0,3}redacted([-_ ]by[-_ ]\\w+)?\\W{0,3}$')),
                    if(log_response_hash = '', 0, cityHash64(log_response_hash)),
                is_chat_answer AND (length(replies) > 1 OR answer_text = '' OR notEmpty(tupleElement(replies[1], 'tool_calls'))),
                    cityHash64(replies),
                is_other_answer AND other_calls != '', cityHash64(other_calls),
                response.error != '' AND hasAll(error_keys, JSONExtractKeys(other_body)), cityHash64(response.error),
                cityHash64(answer_text)
            ) AS answer,
            multiIf(
                log_response_id != '', log_response_id,
                NOT (is_chat_answer OR is_other_answer OR response.error != ''), '',
                response.id != '', response.id,
                match(other_body, '"(?:delta|candidates)":'), extract(other_body, '"(?:id|responseId|response_id)": ?"([^"]+)"'),
                ''
            ) AS answer_id
        FROM log
        -- Always true. What is used only inside conditions would be parsed again for each use.
        WHERE NOT ignore(replies, other_text, other_calls)
    ),
    -- Most misses before the window are no hit's origin, and need no more work.
    leads AS (
        SELECT arrayJoin([answer, cityHash64(if(log_origin_id != '', log_origin_id, answer_id))]) AS lead
        FROM answered
        WHERE log_cache_hit AND lead NOT IN (0, cityHash64(''))
    ),
    reachable AS (
        SELECT *
        FROM answered
        WHERE log_selected OR arrayExists(
            key -> key GLOBAL IN (SELECT lead FROM leads),
            [answer, cityHash64(answer_id), cityHash64(log_request_id)]
        )
    ),
    parsed AS (
        WITH
            text -> length(text) <= 64 AND match(substring(text, 1, 64), placeholder) AS is_placeholder,
            text -> if(startsWith(text, '"{') OR startsWith(text, '"['), JSONExtractString(text), text)
                AS decoded_once,
            (name, value) -> name NOT IN harmless_fields AND value != '' AND value != '[]' AND value != '{}'
                AS matters,
            content -> if(
                startsWith(content, '[{') AND JSONLength(content) = 1
                    AND arraySort(JSONExtractKeys(content, 1)) IN (['text'], ['text', 'type']),
                JSONExtractString(content, 1, 'text'),
                content
            ) AS sole_text
        SELECT
            *,
            decoded_once(log_request_body) AS request_body,
            JSONExtract(request_body, 'Map(String, String)') AS all_fields,
            mapFilter((k, v) -> k != 'messages', all_fields) AS fields,
            arrayConcat(
                JSONExtract(request_body, 'messages', 'Array(Map(String, String))'),
                JSONExtract(if(empty(all_fields), request_body, ''), 'Array(Map(String, String))')
            ) AS messages,
            arrayMap(m -> replaceOne(m['role'], 'developer', 'system'), messages) AS roles,
            arrayMap(m -> sole_text(m['content']), messages) AS contents,
            arrayMap(m -> mapFilter((k, v) -> k != 'role' AND k != 'content', m), messages) AS extras,
            arrayMap(
                (content, m) -> is_placeholder(content)
                    AND m['parts'] = '' AND m['tool_calls'] = '' AND m['tool_call_id'] = '',
                contents, extras
            ) AS blank,
            arrayExists(role -> role != '', roles) AS is_chat,
            hasAny(mapKeys(fields), ['contents', 'input', 'prompt']) AS is_other_api,
            arrayAll(
                (role, is_blank) -> is_blank OR (role = 'system' AND arrayExists(r -> r != 'system', roles)),
                roles, blank
            ) AS is_blank_chat,
            cityHash64(roles, contents, arrayMap(m -> cityHash64(mapSort(mapFilter((k, v) -> matters(k, v), m))), extras))
                AS messages_key
        FROM reachable
    ),
    keyed AS (
        WITH
            text -> length(text) <= 64 AND match(substring(text, 1, 64), placeholder) AS is_placeholder,
            (name, value) -> name NOT IN harmless_fields AND value != '' AND value != '[]' AND value != '{}'
                AS matters
        SELECT
            log_timestamp AS time, log_request_id AS id, log_model AS model,
            log_tenant AS tenant, log_user AS user, log_origin_id AS link,
            log_group AS by_values, log_selected AS selected, log_has_links AS has_links,
            ifNull(log_cache_hit, false) AS hit,
            isNull(log_cache_hit) AS no_flag,
            cityHash64(log_scope) AS scope,
            cityHash64(log_request_body, log_beside) AS locator,
            multiIf(
                is_placeholder(request_body) OR fields['type'] = 'encrypted',
                    if(log_request_hash = '', 0, cityHash64(log_request_hash)),
                NOT (is_chat OR is_other_api), if(all_fields['messages'] = '[]', 0, locator),
                is_chat AND is_blank_chat, 0,
                cityHash64(
                    messages_key,
                    mapSort(mapApply(
                        (k, v) -> (
                            replaceOne(k, 'max_completion_tokens', 'max_tokens'),
                            if(k = 'stop' AND NOT startsWith(v, '['), toJSONString([v]), v)
                        ),
                        mapFilter(
                            (k, v) -> matters(k, v) AND NOT has(defaults, (k, v))
                                AND (NOT log_without_settings OR has(text_fields, k)),
                            mapConcat(fields, JSONExtract(log_beside[2], 'Map(String, String)'))
                        )
                    )),
                    log_beside[1],
                    if(log_without_settings OR is_placeholder(log_beside[3]), '', log_beside[3])
                )
            ) AS request,
            ifNull(log_truncated, false)
                OR (empty(all_fields) AND empty(messages)
                    AND match(substring(request_body, 1, 220), '(?s)^[\\[{].*"(messages|role|contents|choices)"\\s*:'))
                OR (multiSearchAny(request_body, ['truncated', 'edacted', 'EDACTED']) AND match(request_body,
                    'litellm_truncated|\\.\\.\\. \\(truncated \\d+ chars\\)|truncated by litellm|\\[base64_data truncated|\\[truncated\\]"|"(?:contents?|text|system|input|prompt)": ?"\\W{0,3}(?i:redacted)(?:[-_ ]\\w+){0,2}\\W{0,3}"'))
                OR (is_other_api AND match(request_body, '"(?:contents|input|prompt)": ?(""|\\[\\])'))
                AS partial,
            answer, answer_id
        FROM parsed
        WHERE NOT ignore(fields, messages_key, is_blank_chat, is_chat)
    ),
    -- A hit names its origin by the logged link or a reused response id: its ticket.
    -- Where links are logged, a miss answers to its request id too, through a copy of its row.
    by_ticket AS (
        SELECT
            *,
            copy_flag AS is_copy,
            if(request = 0, 0, cityHash64(request, scope)) AS identity,
            (time, id, identity, locator, scope, answer_id, partial) AS self,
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
            ) AS ticket_unwritten,
            argMin(self, (hit, time, id)) OVER same_ticket AS ticket_first
        FROM keyed
        ARRAY JOIN if(has_links AND NOT hit, [false, true], [false]) AS copy_flag
        WINDOW same_ticket AS (PARTITION BY cityHash64(ticket))
    ),
    by_answer AS (
        SELECT
            *,
            answer != 0 AND identity != 0 AND countIf(NOT hit) OVER same_request > 0 AS same_found,
            -- Where misses carry no id, that none has the hit's says nothing.
            ticket_unwritten AND NOT (
                link = '' AND answer != 0 AND anyLastIf(answer_id = '', NOT hit) OVER same_answer
            ) AS origin_out_of_reach,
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
            hit AND NOT (has_origin AND identity != 0 AND peer.3 != 0 AND (differs OR NOT (partial OR peer.7)))
                AS is_unchecked,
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
        values != ['0'] AND (differing > 0 OR (unchecked > 0 AND unique_requests != 1 AND hits > 1))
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
