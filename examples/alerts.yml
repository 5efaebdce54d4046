# Prometheus alert rules for the metrics of `evenkeel status --format prometheus`.
groups:
  - name: evenkeel
    rules:
      - alert: EvenkeelTaskStopped
        expr: evenkeel_task_state{state=~"dead|failed|blocked|stalled|unknown"} == 1 and on (task, instance) evenkeel_task_attention == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "Task {{ $labels.task }} is {{ $labels.state }}. Run: evenkeel status {{ $labels.task }}"
      - alert: EvenkeelWorkInterrupted
        expr: evenkeel_task_interrupted == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Task {{ $labels.task }} was cut off. Run: evenkeel resume {{ $labels.task }} --continue"
      - alert: EvenkeelUnexplainedDrift
        expr: evenkeel_task_drift{cause="other"} == 1
        labels:
          severity: critical
        annotations:
          summary: "Task {{ $labels.task }} is being answered by a model that nobody chose."
      - alert: EvenkeelLongFallback
        expr: evenkeel_task_drift{cause="fallback"} == 1 and on (task, instance) evenkeel_task_state{state="working"} == 1
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "Task {{ $labels.task }} has worked on a stand-in for an hour."
      - alert: EvenkeelTaskMisconfigured
        expr: evenkeel_task_policy_problem == 1 or evenkeel_task_session_problem == 1 or evenkeel_task_alert_error == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Task {{ $labels.task }} has a faulty policy or alert command, or could not be resumed."
      - alert: EvenkeelLongCooldown
        expr: evenkeel_cooldown_end_timestamp_seconds - time() > 3600
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.model }} is out for over an hour ({{ $labels.kind }})."
