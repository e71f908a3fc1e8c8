# Run with: promtool test rules alerts_test.yml
rule_files: [alerts.yml]

tests:
  - name: drift on a is healed between scrapes; b only takes updates; an audit of c finds old drift
    interval: 1m
    input_series:
      - {series: 'brine_node_info{job="brine", instance="a", node="web-a"}', values: 1x80}
      - {series: 'brine_node_info{job="brine", instance="b", node="web-b"}', values: 1x80}
      - {series: 'brine_node_info{job="brine", instance="c", node="web-c"}', values: 1x80}
      - {series: 'brine_last_drift_timestamp_seconds{job="brine", instance="a"}', values: 0x29 1790x50}
      - {series: 'brine_drifted_states{job="brine", instance="a"}', values: 0x80}
      - {series: 'brine_last_drift_timestamp_seconds{job="brine", instance="b"}', values: 0x80}
      - {series: 'brine_changes_total{job="brine", instance="b", cause="update"}', values: 0+1x80}
      - {series: 'brine_last_drift_timestamp_seconds{job="brine", instance="c"}', values: 0x49 2990x30}
      - {series: 'brine_drifted_states{job="brine", instance="c"}', values: 0x49 1x30}
    alert_rule_test:
      - {alertname: BrineDrift, eval_time: 29m, exp_alerts: []}
      - alertname: BrineDrift
        eval_time: 31m
        exp_alerts:
          - exp_labels: {job: brine, node: web-a, severity: warning, instance: a}
            exp_annotations:
              summary: 'web-a was changed outside git'
              description: 'Run "brine history" on web-a to see what drifted, then "brine why PATH".'
              runbook_url: https://github.com/brine/brine/blob/main/docs/runbook.md#brinedrift
      - {alertname: BrineDrift, eval_time: 46m, exp_alerts: []}
      - alertname: BrineDrift
        eval_time: 80m
        exp_alerts:
          - exp_labels: {job: brine, node: web-c, severity: warning, instance: c}
            exp_annotations:
              summary: 'web-c was changed outside git'
              description: 'Run "brine history" on web-c to see what drifted, then "brine why PATH".'
              runbook_url: https://github.com/brine/brine/blob/main/docs/runbook.md#brinedrift

  - name: a drifts again and again; b drifts once; c is audited
    interval: 1m
    input_series:
      - {series: 'brine_node_info{job="brine", instance="a", node="web-a"}', values: 1x60}
      - {series: 'brine_node_info{job="brine", instance="b", node="web-b"}', values: 1x60}
      - {series: 'brine_node_info{job="brine", instance="c", node="web-c"}', values: 1x60}
      - {series: 'brine_last_drift_timestamp_seconds{job="brine", instance="a"}', values: 0x10 600x10 1200x10 1800x30}
      - {series: 'brine_last_drift_timestamp_seconds{job="brine", instance="b"}', values: 0x10 600x50}
      - {series: 'brine_last_drift_timestamp_seconds{job="brine", instance="c"}', values: 0+60x60}
      - {series: 'brine_audit{job="brine", instance="c"}', values: 1x60}
    alert_rule_test:
      - {alertname: BrineDriftRecurring, eval_time: 30m, exp_alerts: []}
      - alertname: BrineDriftRecurring
        eval_time: 40m
        exp_alerts:
          - exp_labels: {job: brine, node: web-a, severity: warning, instance: a}
            exp_annotations:
              summary: 'Drift keeps coming back on web-a'
              description: 'Three or more runs in six hours repaired drift. Something else manages the same thing.'
              runbook_url: https://github.com/brine/brine/blob/main/docs/runbook.md#brinedriftrecurring

  - name: a keeps failing; b fails once
    interval: 1m
    input_series:
      - {series: 'brine_node_info{job="brine", instance="a", node="web-a"}', values: 1x30}
      - {series: 'brine_node_info{job="brine", instance="b", node="web-b"}', values: 1x30}
      - {series: 'brine_stage_failing{job="brine", instance="a", stage="apply"}', values: 1x30}
      - {series: 'brine_stage_failing{job="brine", instance="b", stage="apply"}', values: 1x5 0x25}
    alert_rule_test:
      - {alertname: BrineStateFailing, eval_time: 10m, exp_alerts: []}
      - alertname: BrineStateFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: brine, node: web-a, severity: warning, instance: a, stage: apply}
            exp_annotations:
              summary: 'A state keeps failing on web-a'
              description: 'Run "brine status" on web-a for the state and its error.'
              runbook_url: https://github.com/brine/brine/blob/main/docs/runbook.md#brinestatefailing

  - name: a cannot render, b cannot verify, and c is fixed at once
    interval: 1m
    input_series:
      - {series: 'brine_node_info{job="brine", instance="a", node="web-a"}', values: 1x10}
      - {series: 'brine_node_info{job="brine", instance="b", node="web-b"}', values: 1x10}
      - {series: 'brine_node_info{job="brine", instance="c", node="web-c"}', values: 1x10}
      - {series: 'brine_stage_failing{job="brine", instance="a", stage="render"}', values: 1x10}
      - {series: 'brine_stage_failing{job="brine", instance="b", stage="verify"}', values: 1x10}
      - {series: 'brine_stage_failing{job="brine", instance="c", stage="render"}', values: 1x2 0x8}
    alert_rule_test:
      - {alertname: BrineCommitUnusable, eval_time: 2m, exp_alerts: []}
      - alertname: BrineCommitUnusable
        eval_time: 10m
        exp_alerts:
          - exp_labels: {job: brine, node: web-a, severity: warning, instance: a, stage: render}
            exp_annotations:
              summary: 'The newest commit does not render on web-a'
              description: 'The node keeps healing from the commit in force. Run "brine status" on it for the reason.'
              runbook_url: https://github.com/brine/brine/blob/main/docs/runbook.md#brinecommitunusable
          - exp_labels: {job: brine, node: web-b, severity: warning, instance: b, stage: verify}
            exp_annotations:
              summary: 'The newest commit does not verify on web-b'
              description: 'The node keeps healing from the commit in force. Run "brine status" on it for the reason.'
              runbook_url: https://github.com/brine/brine/blob/main/docs/runbook.md#brinecommitunusable

  - name: git stays down for a, and comes back for b
    interval: 1m
    input_series:
      - {series: 'brine_node_info{job="brine", instance="a", node="web-a"}', values: 1x40}
      - {series: 'brine_node_info{job="brine", instance="b", node="web-b"}', values: 1x40}
      - {series: 'brine_stage_failing{job="brine", instance="a", stage="fetch"}', values: 1x40}
      - {series: 'brine_stage_failing{job="brine", instance="b", stage="fetch"}', values: 1x20 0x20}
    alert_rule_test:
      - {alertname: BrineGitUnreachable, eval_time: 20m, exp_alerts: []}
      - alertname: BrineGitUnreachable
        eval_time: 35m
        exp_alerts:
          - exp_labels: {job: brine, node: web-a, severity: warning, instance: a, stage: fetch}
            exp_annotations:
              summary: 'web-a cannot fetch its branch'
              description: 'The node keeps healing from its cache. Run "brine doctor" on it.'
              runbook_url: https://github.com/brine/brine/blob/main/docs/runbook.md#brinegitunreachable

  - name: a is stuck; b runs daily; cron has stopped on c, and works on d
    interval: 1m
    input_series:
      - {series: 'brine_node_info{job="brine", instance="a", node="web-a"}', values: 1x150}
      - {series: 'brine_node_info{job="brine", instance="b", node="web-b"}', values: 1x150}
      - {series: 'brine_node_info{job="brine", instance="c", node="web-c"}', values: 1x150}
      - {series: 'brine_node_info{job="brine", instance="d", node="web-d"}', values: 1x150}
      - {series: 'brine_next_run_timestamp_seconds{job="brine", instance="a"}', values: 300x150}
      - {series: 'brine_next_run_timestamp_seconds{job="brine", instance="b"}', values: 86400x150}
      - {series: 'brine_last_run_timestamp_seconds{job="brine", instance="b"}', values: 1x150}
      - {series: 'brine_next_run_timestamp_seconds{job="brine", instance="c"}', values: 0x150}
      - {series: 'brine_last_run_timestamp_seconds{job="brine", instance="c"}', values: 60x150}
      - {series: 'brine_next_run_timestamp_seconds{job="brine", instance="d"}', values: 0x150}
      - {series: 'brine_last_run_timestamp_seconds{job="brine", instance="d"}', values: 0+60x150}
    alert_rule_test:
      - {alertname: BrineNoRecentRun, eval_time: 30m, exp_alerts: []}
      - alertname: BrineNoRecentRun
        eval_time: 140m
        exp_alerts:
          - exp_labels: {job: brine, node: web-a, severity: critical, instance: a}
            exp_annotations:
              summary: 'web-a has stopped running brine'
              description: 'A run is stuck, or nothing starts one. Run "brine status" on web-a.'
              runbook_url: https://github.com/brine/brine/blob/main/docs/runbook.md#brinenorecentrun
          - exp_labels: {job: brine, node: web-c, severity: critical, instance: c}
            exp_annotations:
              summary: 'web-c has stopped running brine'
              description: 'A run is stuck, or nothing starts one. Run "brine status" on web-c.'
              runbook_url: https://github.com/brine/brine/blob/main/docs/runbook.md#brinenorecentrun

  - name: a is current; b is pinned; c cannot fetch; d waits for its wave
    interval: 1m
    input_series:
      - {series: 'brine_node_info{job="brine", instance="a", node="web-a"}', values: 1x70}
      - {series: 'brine_node_info{job="brine", instance="b", node="web-b"}', values: 1x70}
      - {series: 'brine_node_info{job="brine", instance="c", node="web-c"}', values: 1x70}
      - {series: 'brine_node_info{job="brine", instance="d", node="web-d"}', values: 1x70}
      - {series: 'brine_commit_info{job="brine", instance="a", environment="prod", branch="prod", commit="new", role="applied"}', values: 1x70}
      - {series: 'brine_commit_info{job="brine", instance="a", environment="prod", branch="prod", commit="new", role="fetched"}', values: 1x70}
      - {series: 'brine_stage_failing{job="brine", instance="a", stage="fetch"}', values: 0x70}
      - {series: 'brine_commit_info{job="brine", instance="b", environment="prod", branch="prod", commit="old", role="applied"}', values: 1x70}
      - {series: 'brine_commit_info{job="brine", instance="b", environment="prod", branch="prod", commit="new", role="fetched"}', values: 1x70}
      - {series: 'brine_stage_failing{job="brine", instance="b", stage="fetch"}', values: 0x70}
      - {series: 'brine_commit_info{job="brine", instance="c", environment="prod", branch="prod", commit="old", role="applied"}', values: 1x70}
      - {series: 'brine_stage_failing{job="brine", instance="c", stage="fetch"}', values: 1x70}
      - {series: 'brine_commit_info{job="brine", instance="d", environment="prod", branch="prod", commit="old", role="applied"}', values: 1x70}
      - {series: 'brine_commit_info{job="brine", instance="d", environment="prod", branch="prod", commit="new", role="fetched"}', values: 1x70}
      - {series: 'brine_stage_failing{job="brine", instance="d", stage="fetch"}', values: 0x70}
      - {series: 'brine_rollout_waiting{job="brine", instance="d"}', values: 1x70}
      - {series: 'brine_rolled_back{job="brine", instance="d"}', values: 0x70}
      - {series: 'brine_paused{job="brine", instance="d"}', values: 0x70}
      - {series: 'brine_audit{job="brine", instance="d"}', values: 0x70}
    alert_rule_test:
      - {alertname: BrineNodeBehind, eval_time: 50m, exp_alerts: []}
      - alertname: BrineNodeBehind
        eval_time: 65m
        exp_alerts:
          - exp_labels: {job: brine, node: web-b, severity: warning, instance: b, environment: prod}
            exp_annotations:
              summary: 'web-b is behind prod'
              description: 'It has run an older commit for an hour, and no rollout delay holds it. It may be pinned.'
              runbook_url: https://github.com/brine/brine/blob/main/docs/runbook.md#brinenodebehind
          - exp_labels: {job: brine, node: web-c, severity: warning, instance: c, environment: prod}
            exp_annotations:
              summary: 'web-c is behind prod'
              description: 'It has run an older commit for an hour, and no rollout delay holds it. It may be pinned.'
              runbook_url: https://github.com/brine/brine/blob/main/docs/runbook.md#brinenodebehind

  - name: with git down for all, nobody is behind
    interval: 1m
    input_series:
      - {series: 'brine_node_info{job="brine", instance="a", node="web-a"}', values: 1x70}
      - {series: 'brine_commit_info{job="brine", instance="a", environment="prod", branch="prod", commit="old", role="applied"}', values: 1x70}
      - {series: 'brine_stage_failing{job="brine", instance="a", stage="fetch"}', values: 1x70}
    alert_rule_test:
      - {alertname: BrineNodeBehind, eval_time: 65m, exp_alerts: []}

  - name: a stays paused; the pause of b ends after two hours
    interval: 1m
    input_series:
      - {series: 'brine_node_info{job="brine", instance="a", node="web-a"}', values: 1x500}
      - {series: 'brine_node_info{job="brine", instance="b", node="web-b"}', values: 1x500}
      - {series: 'brine_paused{job="brine", instance="a"}', values: 1x500}
      - {series: 'brine_paused{job="brine", instance="b"}', values: 1x120 0x380}
    alert_rule_test:
      - {alertname: BrinePauseForgotten, eval_time: 7h, exp_alerts: []}
      - alertname: BrinePauseForgotten
        eval_time: 490m
        exp_alerts:
          - exp_labels: {job: brine, node: web-a, severity: warning, instance: a}
            exp_annotations:
              summary: 'web-a has been paused for eight hours'
              description: 'Run "brine status" on web-a to see who paused it and why.'
              runbook_url: https://github.com/brine/brine/blob/main/docs/runbook.md#brinepauseforgotten

  - name: a goes down; b restarts; c was never up
    interval: 1m
    input_series:
      - {series: 'brine_node_info{job="brine", instance="a", node="web-a"}', values: 1x5 stale}
      - {series: 'up{job="brine", instance="a"}', values: 1x5 0x25}
      - {series: 'up{job="brine", instance="b"}', values: 1x5 0x2 1x23}
      - {series: 'up{job="brine", instance="c"}', values: 0x30}
    alert_rule_test:
      - {alertname: BrineDown, eval_time: 9m, exp_alerts: []}
      - alertname: BrineDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: brine, node: web-a, severity: critical, instance: a}
            exp_annotations:
              summary: 'brine is down on web-a'
              description: 'Prometheus cannot scrape a. Run "systemctl status brine" there.'
              runbook_url: https://github.com/brine/brine/blob/main/docs/runbook.md#brinedown
          - exp_labels: {job: brine, severity: critical, instance: c}
            exp_annotations:
              summary: 'brine is down on c'
              description: 'Prometheus cannot scrape c. Run "systemctl status brine" there.'
              runbook_url: https://github.com/brine/brine/blob/main/docs/runbook.md#brinedown

  - name: a rolls back until a fix is pushed
    interval: 1m
    input_series:
      - {series: 'brine_node_info{job="brine", instance="a", node="web-a"}', values: 1x20}
      - {series: 'brine_rolled_back{job="brine", instance="a"}', values: 0x5 1x5 0x10}
    alert_rule_test:
      - {alertname: BrineRolledBack, eval_time: 4m, exp_alerts: []}
      - alertname: BrineRolledBack
        eval_time: 7m
        exp_alerts:
          - exp_labels: {job: brine, node: web-a, severity: critical, instance: a}
            exp_annotations:
              summary: 'web-a rolled back a commit'
              description: 'A state failed twice under the new commit. Revert or fix it before later waves take it.'
              runbook_url: https://github.com/brine/brine/blob/main/docs/runbook.md#brinerolledback
      - {alertname: BrineRolledBack, eval_time: 15m, exp_alerts: []}

  - name: a waits on and on; b waits one delay
    interval: 1m
    input_series:
      - {series: 'brine_node_info{job="brine", instance="a", node="web-a"}', values: 1x120}
      - {series: 'brine_node_info{job="brine", instance="b", node="web-b"}', values: 1x120}
      - {series: 'brine_rollout_waiting{job="brine", instance="a"}', values: 1x120}
      - {series: 'brine_rollout_start_timestamp_seconds{job="brine", instance="a"}', values: 60x120}
      - {series: 'brine_rollout_delay_seconds{job="brine", instance="a"}', values: 1800x120}
      - {series: 'brine_rollout_waiting{job="brine", instance="b"}', values: 1x30 0x90}
      - {series: 'brine_rollout_start_timestamp_seconds{job="brine", instance="b"}', values: 60x30 0x90}
      - {series: 'brine_rollout_delay_seconds{job="brine", instance="b"}', values: 1800x30 0x90}
    alert_rule_test:
      - {alertname: BrineRolloutStuck, eval_time: 85m, exp_alerts: []}
      - alertname: BrineRolloutStuck
        eval_time: 110m
        exp_alerts:
          - exp_labels: {job: brine, node: web-a, severity: warning, instance: a}
            exp_annotations:
              summary: 'web-a has waited for more than three rollout delays'
              description: 'New commits keep restarting its delay. Stop pushing for one delay, or run "brine run --now" on it.'
              runbook_url: https://github.com/brine/brine/blob/main/docs/runbook.md#brinerolloutstuck
