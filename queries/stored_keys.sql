-- For a large table: hash each body once, as it is written. cachelint never runs this.
-- It uses the columns when they are there, and then reads bodies only for its sample.
--
-- `choices` and `id` are where a chat completion has its answer and its id. For another API,
-- change them: docs/clickhouse.md has the keys.
ALTER TABLE request_logs
    ADD COLUMN IF NOT EXISTS cachelint_request_key UInt64
        MATERIALIZED if(ifNull(request_body, '') IN ('', '{}'), 0, cityHash64(ifNull(request_body, ''))),
    ADD COLUMN IF NOT EXISTS cachelint_answer_key UInt64
        MATERIALIZED if(ifNull(response_body, '') IN ('', '{}'), 0, cityHash64(coalesce(
            nullIf(JSONExtractRaw(response_body, 'choices'), ''), response_body, ''
        ))),
    ADD COLUMN IF NOT EXISTS cachelint_response_id String
        MATERIALIZED JSONExtractString(ifNull(response_body, ''), 'id');

-- Until this has run, the keys of the rows that were there before are worked out at each read.
ALTER TABLE request_logs
    MATERIALIZE COLUMN cachelint_request_key,
    MATERIALIZE COLUMN cachelint_answer_key,
    MATERIALIZE COLUMN cachelint_response_id;
