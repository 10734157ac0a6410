# Run with: promtool test rules alerts_test.yaml
# Each test also has series, or a time, for which its alert must stay quiet.
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'foray_runs_open{pool="default",status="running"}', values: 1x10 stale}
    alert_rule_test:
      - {alertname: ForayNoOrchestrator, eval_time: 10m}
      - alertname: ForayNoOrchestrator
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No orchestrator is reporting, so no run advances.
  - interval: 1m
    input_series:
      - {series: 'foray_backlog_tasks{pool="default",kind="search",state="queued",instance="a"}', values: 3x30}
      - {series: 'foray_backlog_tasks{pool="default",kind="search",state="queued",instance="b"}', values: 3x30}
      - {series: 'foray_workers{pool="default",kind="search"}', values: 0x30}
      - {series: 'foray_backlog_tasks{pool="default",kind="report",state="queued"}', values: 0x30}
      - {series: 'foray_workers{pool="default",kind="report"}', values: 0x30}
      - {series: 'foray_backlog_tasks{pool="default",kind="summarize",state="queued"}', values: 9x30}
      - {series: 'foray_workers{pool="default",kind="summarize",instance="a"}', values: 0x30}
      - {series: 'foray_workers{pool="default",kind="summarize",instance="b"}', values: 2x30}
    alert_rule_test:
      - {alertname: ForayNoWorkers, eval_time: 4m}
      - alertname: ForayNoWorkers
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, pool: default, kind: search}
            exp_annotations:
              summary: Tasks of kind search wait, and no worker serves it.
  - interval: 1m
    input_series:
      - {series: 'foray_oldest_wait_seconds{pool="default",kind="search"}', values: 0+60x30}
      - {series: 'foray_oldest_wait_seconds{pool="default",kind="report",instance="a"}', values: 400x30}
      - {series: 'foray_oldest_wait_seconds{pool="default",kind="report",instance="b"}', values: 400x30}
    alert_rule_test:
      - {alertname: ForayQueueSlow, eval_time: 15m}
      - alertname: ForayQueueSlow
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, pool: default, kind: search}
            exp_annotations:
              summary: A search task has been queued for over 10 minutes. Add workers.
  - interval: 1m
    input_series:
      - {series: 'foray_runs_open{pool="default",status="running"}', values: 0x30}
      - {series: 'foray_backlog_tasks{pool="default",kind="search",state="queued"}', values: 0x10 stale}
    alert_rule_test:
      - {alertname: ForayQueuesUnreadable, eval_time: 10m}
      - alertname: ForayQueuesUnreadable
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, pool: default}
            exp_annotations:
              summary: No orchestrator can read the queues. Check NATS.
  - interval: 1m
    input_series:
      - {series: 'foray_store_errors_total{pool="default"}', values: 0+5x30}
      - {series: 'foray_store_errors_total{pool="blip"}', values: 0 1x30}
    alert_rule_test:
      - {alertname: ForayStoreErrors, eval_time: 4m}
      - alertname: ForayStoreErrors
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, pool: default}
            exp_annotations:
              summary: The orchestrators cannot read or write the logs. Check Redis.
  - interval: 1m
    input_series:
      - {series: 'foray_tasks_total{pool="default",kind="search",outcome="failed"}', values: 0+2x30}
      - {series: 'foray_tasks_total{pool="default",kind="search",outcome="done"}', values: 0+4x30}
      - {series: 'foray_tasks_total{pool="default",kind="summarize",outcome="failed"}', values: 0+1x30}
      - {series: 'foray_tasks_total{pool="default",kind="summarize",outcome="done"}', values: 0+9x30}
      - {series: 'foray_tasks_total{pool="default",kind="report",outcome="failed"}', values: 0+0.2x30}
    alert_rule_test:
      - {alertname: ForayTasksFailing, eval_time: 5m}
      - alertname: ForayTasksFailing
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, pool: default, kind: search}
            exp_annotations:
              summary: Over a fifth of search tasks fail.
  - interval: 1m
    input_series:
      - {series: 'foray_tasks_total{pool="default",kind="search",outcome="lost"}', values: 0+1x30}
      - {series: 'foray_tasks_total{pool="default",kind="report",outcome="lost"}', values: 0x15 16x15}
    alert_rule_test:
      - {alertname: ForayWorkersCrashing, eval_time: 15m}
      - alertname: ForayWorkersCrashing
        eval_time: 23m
        exp_alerts:
          - exp_labels: {severity: warning, pool: default, kind: search}
            exp_annotations:
              summary: Workers of kind search keep dying with tasks in hand.
  - interval: 1m
    input_series:
      - {series: 'foray_model_errors_total{pool="default",model="a",class="throttled"}', values: 0+5x30}
      - {series: 'foray_model_calls_total{pool="default",model="a"}', values: 0+10x30}
      - {series: 'foray_model_errors_total{pool="default",model="b",class="transient"}', values: 0+1x30}
      - {series: 'foray_model_calls_total{pool="default",model="b"}', values: 0+10x30}
    alert_rule_test:
      - {alertname: ForayModelErrors, eval_time: 5m}
      - alertname: ForayModelErrors
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, pool: default, model: a}
            exp_annotations:
              summary: Over a fifth of the calls to a fail.
  - interval: 1m
    input_series:
      - {series: 'foray_tool_errors_total{pool="default",tool="web_search"}', values: 0+8x30}
      - {series: 'foray_tool_calls_total{pool="default",tool="web_search"}', values: 0+10x30}
      - {series: 'foray_tool_errors_total{pool="default",tool="fetch"}', values: 0+3x30}
      - {series: 'foray_tool_calls_total{pool="default",tool="fetch"}', values: 0+10x30}
    alert_rule_test:
      - {alertname: ForayToolErrors, eval_time: 5m}
      - alertname: ForayToolErrors
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, pool: default, tool: web_search}
            exp_annotations:
              summary: Over half of the calls of the tool web_search fail.
  - interval: 1m
    input_series:
      - {series: 'foray_runs_ended_total{pool="default",status="failed"}', values: 0x10 1x10 4x10}
      - {series: 'foray_runs_ended_total{pool="default",status="complete"}', values: 0+9x30}
    alert_rule_test:
      - {alertname: ForayRunsFailing, eval_time: 15m}
      - alertname: ForayRunsFailing
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, pool: default}
            exp_annotations:
              summary: Three or more runs failed within an hour. See foray list.
  - interval: 1m
    input_series:
      - {series: 'foray_cost_dollars_total{pool="default",kind="search"}', values: 0+0.5x30}
      - {series: 'foray_cost_dollars_total{pool="default",kind="summarize"}', values: 0+0.5x30}
    alert_rule_test:
      - {alertname: ForaySpendHigh, eval_time: 15m}
      - alertname: ForaySpendHigh
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, pool: default}
            exp_annotations:
              summary: The pool spent over $20 within an hour.
  - interval: 1m
    input_series:
      - {series: 'foray_store_writable{pool="default",store="nats",instance="a"}', values: 1x10 0x10}
      - {series: 'foray_store_writable{pool="default",store="nats",instance="b"}', values: 1x20}
      - {series: 'foray_store_writable{pool="default",store="redis"}', values: 1x4 0 1x15}
    alert_rule_test:
      - {alertname: ForayStoreNotWritable, eval_time: 7m}
      - alertname: ForayStoreNotWritable
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, pool: default, store: nats}
            exp_annotations:
              summary: The store nats is full or away, so runs wait.
  - interval: 1m
    input_series:
      - {series: 'foray_store_used_bytes{pool="default",store="redis"}', values: 700+10x30}
      - {series: 'foray_store_limit_bytes{pool="default",store="redis"}', values: 1000x30}
      - {series: 'foray_store_used_bytes{pool="default",store="nats"}', values: 9000x30}
    alert_rule_test:
      - {alertname: ForayStoreFilling, eval_time: 15m}
      - alertname: ForayStoreFilling
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, pool: default, store: redis}
            exp_annotations:
              summary: The store redis is over 80% full.
  - interval: 1m
    input_series:
      - {series: 'foray_run_quiet_seconds{pool="default"}', values: 0+60x30}
    alert_rule_test:
      - {alertname: ForayRunStalled, eval_time: 18m}
      - alertname: ForayRunStalled
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, pool: default}
            exp_annotations:
              summary: A run has tasks out, and none has ended for 20 minutes.
  - interval: 1m
    input_series:
      - {series: 'foray_breaker_open_runs{pool="default",model="openai/large"}', values: 0x10 2x20}
      - {series: 'foray_breaker_open_runs{pool="default",model="openai/small"}', values: 0x17 1 1 0x10}
    alert_rule_test:
      - {alertname: ForayBreakerOpen, eval_time: 14m}
      - alertname: ForayBreakerOpen
        eval_time: 19m
        exp_alerts:
          - exp_labels: {severity: warning, pool: default, model: openai/large}
            exp_annotations:
              summary: Runs have waited 5 minutes for openai/large.
  - interval: 1m
    input_series:
      - {series: 'foray_runs_ended_total{pool="default",status="partial"}', values: 0x10 1x10 5x10}
      - {series: 'foray_runs_ended_total{pool="default",status="complete"}', values: 0x20 1x10}
      - {series: 'foray_runs_ended_total{pool="busy",status="partial"}', values: 0x20 5x10}
      - {series: 'foray_runs_ended_total{pool="busy",status="complete"}', values: 0+9x30}
    alert_rule_test:
      - {alertname: ForayRunsPartial, eval_time: 15m}
      - alertname: ForayRunsPartial
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, pool: default}
            exp_annotations:
              summary: Over half of the last six hours' runs ended with gaps.
