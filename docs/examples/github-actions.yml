name: Cache gate
on:
  pull_request:
  # A pull request can restore its base branch's cache, but not another pull request's.
  push:
    branches: [main]

jobs:
  gate:
    runs-on: ubuntu-latest
    env:
      HF_HOME: .cache/models
      CACHELINT_CACHE_DIR: .cache/vectors
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/cache@v4
        with:
          path: .cache
          key: cachelint-${{ github.run_id }}
          restore-keys: cachelint-
      - name: Install
        env:
          # The git URL of your copy of cachelint. The name on PyPI is another project's.
          SOURCE: ${{ vars.CACHELINT_GIT_URL }}
        run: |
          pip install torch --index-url https://download.pytorch.org/whl/cpu
          pip install "git+$SOURCE"
      - name: Fetch traffic
        env:
          URL: ${{ vars.CLICKHOUSE_URL }}
          CACHELINT_CLICKHOUSE_PASSWORD: ${{ secrets.CLICKHOUSE_PASSWORD }}
        run: cachelint pull "$URL" --since 7d --output traffic.parquet
      - name: Gate
        run: >-
          cachelint gate traffic.parquet --policy policy.toml --golden @starter
          --junit gate.xml --summary "$GITHUB_STEP_SUMMARY"
