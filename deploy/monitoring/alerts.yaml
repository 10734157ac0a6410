# Prometheus alert rules. docs/operator/monitoring.md explains them.
groups:
  - name: foray
    rules:
      - alert: ForayNoOrchestrator
        expr: |
          absent(foray_runs_open)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No orchestrator is reporting, so no run advances.
      - alert: ForayNoWorkers
        expr: |
          max by (pool, kind) (foray_backlog_tasks{state=~"queued|in_flight"}) > 0
          and max by (pool, kind) (foray_workers) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Tasks of kind {{ $labels.kind }} wait, and no worker serves it.
      - alert: ForayQueueSlow
        expr: |
          max by (pool, kind) (foray_oldest_wait_seconds) > 600
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A {{ $labels.kind }} task has been queued for over 10 minutes. Add workers.
      - alert: ForayQueuesUnreadable
        expr: |
          max by (pool) (foray_runs_open)
          unless max by (pool) (foray_backlog_tasks{state="queued"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No orchestrator can read the queues. Check NATS.
      - alert: ForayStoreErrors
        expr: |
          sum by (pool) (increase(foray_store_errors_total[2m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The orchestrators cannot read or write the logs. Check Redis.
      - alert: ForayStoreNotWritable
        expr: |
          min by (pool, store) (foray_store_writable) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The store {{ $labels.store }} is full or away, so runs wait.
      - alert: ForayStoreFilling
        expr: |
          max by (pool, store) (foray_store_used_bytes / foray_store_limit_bytes) > 0.8
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The store {{ $labels.store }} is over 80% full.
      - alert: ForayRunStalled
        expr: |
          max by (pool) (foray_run_quiet_seconds) > 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A run has tasks out, and none has ended for 20 minutes.
      - alert: ForayBreakerOpen
        expr: |
          max by (pool, model) (foray_breaker_open_runs) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Runs have waited 5 minutes for {{ $labels.model }}.
      - alert: ForayRunsPartial
        expr: |
          sum by (pool) (increase(foray_runs_ended_total{status="partial"}[6h]))
            / sum by (pool) (increase(foray_runs_ended_total[6h])) > 0.5
          and sum by (pool) (increase(foray_runs_ended_total{status="partial"}[6h])) >= 3
        labels: {severity: warning}
        annotations:
          summary: Over half of the last six hours' runs ended with gaps.
      - alert: ForayTasksFailing
        expr: |
          sum by (pool, kind) (increase(foray_tasks_total{outcome="failed"}[15m]))
            / sum by (pool, kind) (increase(foray_tasks_total[15m])) > 0.2
          and sum by (pool, kind) (increase(foray_tasks_total[15m])) >= 10
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over a fifth of {{ $labels.kind }} tasks fail.
      - alert: ForayWorkersCrashing
        expr: |
          sum by (pool, kind) (increase(foray_tasks_total{outcome="lost"}[10m])) > 0
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: Workers of kind {{ $labels.kind }} keep dying with tasks in hand.
      - alert: ForayModelErrors
        expr: |
          sum by (pool, model) (increase(foray_model_errors_total[15m]))
            / sum by (pool, model) (increase(foray_model_calls_total[15m])) > 0.2
          and sum by (pool, model) (increase(foray_model_calls_total[15m])) >= 10
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over a fifth of the calls to {{ $labels.model }} fail.
      - alert: ForayToolErrors
        expr: |
          sum by (pool, tool) (increase(foray_tool_errors_total[15m]))
            / sum by (pool, tool) (increase(foray_tool_calls_total[15m])) > 0.5
          and sum by (pool, tool) (increase(foray_tool_calls_total[15m])) >= 20
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over half of the calls of the tool {{ $labels.tool }} fail.
      - alert: ForayRunsFailing
        expr: |
          sum by (pool) (increase(foray_runs_ended_total{status="failed"}[1h])) >= 3
        labels: {severity: warning}
        annotations:
          summary: Three or more runs failed within an hour. See foray list.
      - alert: ForaySpendHigh
        expr: |
          sum by (pool) (increase(foray_cost_dollars_total[1h])) > 20
        labels: {severity: warning}
        annotations:
          summary: The pool spent over $20 within an hour.
