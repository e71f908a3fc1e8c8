# Each alert has an entry in docs/runbook.md, and cases in alerts_test.yml.
groups:
  - name: brine
    rules:
      # Nodes that cannot fetch have no say in what is newest.
      - record: brine:commit_fetched:nodes
        expr: |
          count by (job, environment, branch, commit) (
            brine_commit_info{role="fetched"} and on (job, instance) brine_stage_failing{stage="fetch"} == 0
          )

      # Drift counts for 15 minutes, so a repair between two scrapes still fires.
      - alert: BrineDrift
        expr: |
          (
            time() - brine_last_drift_timestamp_seconds < 15 * 60
            or brine_drifted_states > 0
          )
          * on (job, instance) group_left (node) brine_node_info
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.node }} was changed outside git'
          description: 'Run "brine history" on {{ $labels.node }} to see what drifted, then "brine why PATH".'
          runbook_url: https://github.com/brine/brine/blob/main/docs/runbook.md#brinedrift

      # An audit finds the same drift on every run, which is not a return.
      - alert: BrineDriftRecurring
        expr: |
          (
            changes(brine_last_drift_timestamp_seconds[6h]) >= 3
            unless on (job, instance) max_over_time(brine_audit[6h]) == 1
          )
          * on (job, instance) group_left (node) brine_node_info
        labels: {severity: warning}
        annotations:
          summary: 'Drift keeps coming back on {{ $labels.node }}'
          description: 'Three or more runs in six hours repaired drift. Something else manages the same thing.'
          runbook_url: https://github.com/brine/brine/blob/main/docs/runbook.md#brinedriftrecurring

      - alert: BrineStateFailing
        expr: |
          (brine_stage_failing{stage="apply"} == 1)
          * on (job, instance) group_left (node) brine_node_info
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: 'A state keeps failing on {{ $labels.node }}'
          description: 'Run "brine status" on {{ $labels.node }} for the state and its error.'
          runbook_url: https://github.com/brine/brine/blob/main/docs/runbook.md#brinestatefailing

      - alert: BrineCommitUnusable
        expr: |
          (brine_stage_failing{stage=~"verify|render"} == 1)
          * on (job, instance) group_left (node) brine_node_info
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'The newest commit does not {{ $labels.stage }} on {{ $labels.node }}'
          description: 'The node keeps healing from the commit in force. Run "brine status" on it for the reason.'
          runbook_url: https://github.com/brine/brine/blob/main/docs/runbook.md#brinecommitunusable

      - alert: BrineGitUnreachable
        expr: |
          (brine_stage_failing{stage="fetch"} == 1)
          * on (job, instance) group_left (node) brine_node_info
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.node }} cannot fetch its branch'
          description: 'The node keeps healing from its cache. Run "brine doctor" on it.'
          runbook_url: https://github.com/brine/brine/blob/main/docs/runbook.md#brinegitunreachable

      # A node run from cron has no next run, so it gets two hours.
      - alert: BrineNoRecentRun
        expr: |
          (
            time() - (brine_next_run_timestamp_seconds > 0) > 15 * 60
            or
            (time() - brine_last_run_timestamp_seconds > 2 * 3600 and brine_next_run_timestamp_seconds == 0)
          )
          * on (job, instance) group_left (node) brine_node_info
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.node }} has stopped running brine'
          description: 'A run is stuck, or nothing starts one. Run "brine status" on {{ $labels.node }}.'
          runbook_url: https://github.com/brine/brine/blob/main/docs/runbook.md#brinenorecentrun

      # Behind what the node itself fetched, or what most of its environment did.
      - alert: BrineNodeBehind
        expr: |
          group by (job, instance, environment) (
            (
              brine_commit_info{role="applied"}
                and on (job, instance, environment) brine_commit_info{role="fetched"}
                unless on (job, instance, environment, commit) brine_commit_info{role="fetched"}
              or
              brine_commit_info{role="applied"}
                and on (job, environment, branch) brine:commit_fetched:nodes
                unless on (job, environment, branch, commit) (
                  brine:commit_fetched:nodes
                    == on (job, environment, branch) group_left max by (job, environment, branch) (brine:commit_fetched:nodes)
                )
            )
            unless on (job, instance) brine_rollout_waiting + brine_rolled_back + brine_paused + brine_audit > 0
          )
          * on (job, instance) group_left (node) brine_node_info
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.node }} is behind {{ $labels.environment }}'
          description: 'It has run an older commit for an hour, and no rollout delay holds it. It may be pinned.'
          runbook_url: https://github.com/brine/brine/blob/main/docs/runbook.md#brinenodebehind

      - alert: BrinePauseForgotten
        expr: |
          (brine_paused == 1)
          * on (job, instance) group_left (node) brine_node_info
        for: 8h
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.node }} has been paused for eight hours'
          description: 'Run "brine status" on {{ $labels.node }} to see who paused it and why.'
          runbook_url: https://github.com/brine/brine/blob/main/docs/runbook.md#brinepauseforgotten

      # The name comes from the last scrape that worked, if there was one in a day.
      - alert: BrineDown
        expr: |
          (up{job="brine"} == 0)
            * on (job, instance) group_left (node) topk by (job, instance) (1, last_over_time(brine_node_info[1d]))
          or on (job, instance) up{job="brine"} == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: 'brine is down on {{ or $labels.node $labels.instance }}'
          description: 'Prometheus cannot scrape {{ $labels.instance }}. Run "systemctl status brine" there.'
          runbook_url: https://github.com/brine/brine/blob/main/docs/runbook.md#brinedown

      - alert: BrineRolledBack
        expr: |
          (brine_rolled_back == 1)
          * on (job, instance) group_left (node) brine_node_info
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.node }} rolled back a commit'
          description: 'A state failed twice under the new commit. Revert or fix it before later waves take it.'
          runbook_url: https://github.com/brine/brine/blob/main/docs/runbook.md#brinerolledback

      - alert: BrineRolloutStuck
        expr: |
          (
            time() - brine_rollout_start_timestamp_seconds > 3 * brine_rollout_delay_seconds
            and brine_rollout_waiting == 1
          )
          * on (job, instance) group_left (node) brine_node_info
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.node }} has waited for more than three rollout delays'
          description: 'New commits keep restarting its delay. Stop pushing for one delay, or run "brine run --now" on it.'
          runbook_url: https://github.com/brine/brine/blob/main/docs/runbook.md#brinerolloutstuck
