# The thresholds are starting points. GctraceDown expects the scrape job to be named gctrace.
# The rules use no histogram, so that they also work on metrics that came over OTLP.
groups:
  - name: garbage-collection
    rules:
      # Of a group this is its worst member, whom a mean over idle ones would hide.
      - alert: GcPausedShareHigh
        expr: avg_over_time(gctrace_worst_member_paused_ratio[5m]) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.process }} is paused {{ $value | humanizePercentage }} of the time."

      # A rate, because young collections are so many that the long ones are never a large share.
      - alert: GcPausesLong
        expr: 60 * rate(gctrace_long_pauses_total[5m]) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.process }} has {{ $value | humanize }} pauses a minute of over 250 ms."

      - alert: GcPausesThrottled
        expr: rate(gctrace_pause_state_seconds_total{state="throttled"}[5m]) > 0.02
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "A CPU limit adds {{ $value | humanizeDuration }} a second to the pauses of {{ $labels.process }}."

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
