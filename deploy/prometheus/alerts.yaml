# The thresholds are starting points. GctraceDown expects the scrape job to be named gctrace.
groups:
  - name: garbage-collection
    rules:
      - alert: GcPausedShareHigh
        expr: |
          (rate(gctrace_pause_duration_seconds_sum[5m]) + rate(gctrace_distorted_pause_seconds_total[5m]))
            / rate(gctrace_traced_seconds_total[5m]) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.process }} is paused {{ $value | humanizePercentage }} of the time."

      # 0.25 is a bucket's bound, so this is exact where a quantile would be interpolated.
      - alert: GcPausesLong
        expr: |
          1 - rate(gctrace_pause_duration_seconds_bucket{le="0.25"}[5m])
            / ignoring (le) rate(gctrace_pause_duration_seconds_count[5m]) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the pauses of {{ $labels.process }} exceed 250 ms."

      # No histogram has a pause until it ends, so the rules above cannot see a process that is stuck in one.
      - alert: GcPauseOpen
        expr: gctrace_open_pause_seconds > 5
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.process }} has been in one pause for {{ $value | humanizeDuration }}."

      - alert: GcStallsHigh
        expr: |
          sum without (phase, kind, role) (rate(gctrace_phase_self_seconds_total{role="stall"}[5m]))
            / rate(gctrace_traced_seconds_total[5m]) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Threads of {{ $labels.process }} wait {{ $value | humanizeDuration }} a second for the collector."

  - name: gctrace-agent
    rules:
      - alert: GctraceDown
        expr: up{job="gctrace"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."

      - alert: GctraceCannotAttach
        expr: increase(gctrace_attach_failures_total{reason=~"permission|other"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} could not probe a process. Its log has the cause."

      - alert: GctraceTargetLimitReached
        expr: increase(gctrace_attach_failures_total{reason="limit"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} had no room for a process. Raise --max-targets."

      - alert: GctraceSeriesLimitReached
        expr: gctrace_series_limit_hidden_processes > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} hides {{ $value }} processes. Use --group-by or raise --max-series."

      # The other reasons come from a target's own control flow, such as a longjmp out of a phase.
      - alert: GctraceLosingMeasurements
        expr: sum by (instance, reason) (rate(gctrace_lost_total{reason=~"map_full|events"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is losing measurements, so its totals are too low."

      - alert: GctraceOtlpDropping
        expr: increase(gctrace_otlp_exports_total{result="dropped"}[10m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot deliver its OTLP exports."
