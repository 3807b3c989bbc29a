# Set GIT_URL_OF_CACHELINT, CLICKHOUSE_URL and, masked, CACHELINT_CLICKHOUSE_PASSWORD as variables.
cache-gate:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    HF_HOME: $CI_PROJECT_DIR/.cache/models
    CACHELINT_CACHE_DIR: $CI_PROJECT_DIR/.cache/vectors
  cache:
    key: cachelint
    paths: [.cache]
    when: always
  script:
    - pip install torch --index-url https://download.pytorch.org/whl/cpu
    - pip install "git+$GIT_URL_OF_CACHELINT"
    - cachelint pull "$CLICKHOUSE_URL" --since 7d --output traffic.parquet
    - cachelint gate traffic.parquet --policy policy.toml --golden @starter --junit gate.xml
  artifacts:
    when: always
    reports:
      junit: gate.xml
