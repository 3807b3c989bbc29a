# Prometheus rules for the gauges that cachelint-metrics.sh writes every five minutes.
groups:
  - name: cachelint
    rules:
      - alert: SemanticCacheCollapsed
        expr: cachelint_status == 2
        labels:
          severity: page
        annotations:
          summary: "The cache of {{ $labels.model }} is serving answers to other requests."
          description: "Run `cachelint collapse` for the entries to evict."

      - alert: SemanticCacheNotChecked
        expr: cachelint_unjudged == 1 or cachelint_unreadable_rows > 0 or cachelint_unread_files > 0
        for: 30m
        labels:
          severity: ticket
        annotations:
          summary: "Some of the cache's log cannot be judged, so a collapse could go unseen."
          description: "Run `cachelint diversity` and `cachelint inspect` to see why."

      - alert: CachelintNotRunning
        expr: >
          time() - cachelint_last_run_timestamp_seconds{command="diversity"} > 900
          or absent(cachelint_last_run_timestamp_seconds{command="diversity"})
        for: 5m
        labels:
          severity: ticket
        annotations:
          summary: "cachelint has not checked the cache for 15 minutes."
          description: "Run its cron job by hand to see the error."
