# promtool test rules alerts.test.yaml
# Samples are a minute apart. Each case has a series that must fire and one that must not.
rule_files: [alerts.yaml]
tests:
  - name: the paused share is that of the worst member, and one bad minute is not enough
    interval: 1m
    input_series:
      - {series: 'gctrace_worst_member_paused_ratio{process="busy"}', values: 0.2+0x20}
      - {series: 'gctrace_worst_member_paused_ratio{process="fine"}', values: 0.05+0x20}
      - {series: 'gctrace_worst_member_paused_ratio{process="burst"}', values: 0+0x17 0.9 0 0}
    alert_rule_test:
      - {alertname: GcPausedShareHigh, eval_time: 9m, exp_alerts: []}
      - alertname: GcPausedShareHigh
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, process: busy}
            exp_annotations: {summary: busy is paused 20% of the time.}

  - name: long pauses fire above one a minute
    interval: 1m
    input_series:
      - {series: 'gctrace_long_pauses_total{process="slow"}', values: 0+3x20}
      - {series: 'gctrace_long_pauses_total{process="once"}', values: 0+0x8 2+0x11}
    alert_rule_test:
      - alertname: GcPausesLong
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, process: slow}
            exp_annotations: {summary: slow has 3 pauses a minute of over 250 ms.}

  - name: throttling fires, and other waiting does not
    interval: 1m
    input_series:
      - {series: 'gctrace_pause_state_seconds_total{process="capped", state="throttled"}', values: 0+3x20}
      - {series: 'gctrace_pause_state_seconds_total{process="fine", state="throttled"}', values: 0+0.1x20}
      - {series: 'gctrace_pause_state_seconds_total{process="fine", state="blocked"}', values: 0+3x20}
    alert_rule_test:
      - alertname: GcPausesThrottled
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, process: capped, state: throttled}
            exp_annotations: {summary: A CPU limit adds 50ms a second to the pauses of capped.}

  - name: a pause that does not end fires at once, and clears when it does
    interval: 1m
    input_series:
      - {series: 'gctrace_open_pause_seconds{process="stuck"}', values: 0 20 80 0}
      - {series: 'gctrace_open_pause_seconds{process="fine"}', values: 0 0.02 0 0.3}
    alert_rule_test:
      - alertname: GcPauseOpen
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical, process: stuck}
            exp_annotations: {summary: stuck has been in one pause for 20s.}
      - {alertname: GcPauseOpen, eval_time: 3m, exp_alerts: []}

  - name: stalls add up over phases, and concurrent work is not one
    interval: 1m
    input_series:
      - {series: 'gctrace_traced_seconds_total{process="starved"}', values: 0+60x20}
      - {series: 'gctrace_phase_self_seconds_total{process="starved", phase="a", role="stall"}', values: 0+2x20}
      - {series: 'gctrace_phase_self_seconds_total{process="starved", phase="b", role="stall"}', values: 0+2x20}
      - {series: 'gctrace_traced_seconds_total{process="fine"}', values: 0+60x20}
      - {series: 'gctrace_phase_self_seconds_total{process="fine", phase="c", role="concurrent"}', values: 0+50x20}
    alert_rule_test:
      - alertname: GcStallsHigh
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, process: starved}
            exp_annotations: {summary: Threads of starved wait 66.67ms a second for the collector.}

  - name: an agent is down after five minutes
    interval: 1m
    input_series:
      - {series: 'up{job="gctrace", instance="dead"}', values: 0+0x6}
      - {series: 'up{job="gctrace", instance="restarted"}', values: 1 1 1 1 1 0 0}
      - {series: 'up{job="node", instance="other"}', values: 0+0x6}
    alert_rule_test:
      - alertname: GctraceDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: gctrace, instance: dead}
            exp_annotations: {summary: dead cannot be scraped.}

  - name: attach failures fire by reason, and clear
    interval: 1m
    input_series:
      - {series: 'gctrace_attach_failures_total{instance="a", reason="permission"}', values: 0 0 1+0x20}
      - {series: 'gctrace_attach_failures_total{instance="a", reason="limit"}', values: 0 0 1+0x20}
      - {series: 'gctrace_attach_failures_total{instance="a", reason="no_sites"}', values: 0+1x22}
    alert_rule_test:
      - alertname: GctraceCannotAttach
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, reason: permission}
            exp_annotations: {summary: a could not probe a process. Its log has the cause.}
      - alertname: GctraceTargetLimitReached
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, reason: limit}
            exp_annotations: {summary: a had no room for a process. Raise --max-targets.}
      - {alertname: GctraceCannotAttach, eval_time: 20m, exp_alerts: []}
      - {alertname: GctraceTargetLimitReached, eval_time: 20m, exp_alerts: []}

  - name: hidden series, lost measurements and dropped exports fire
    interval: 1m
    input_series:
      - {series: 'gctrace_series_limit_hidden_processes{instance="a"}', values: 3+0x20}
      - {series: 'gctrace_series_limit_hidden_processes{instance="b"}', values: 0+0x20}
      - {series: 'gctrace_lost_total{instance="a", pid="7", reason="map_full"}', values: 0+1x20}
      - {series: 'gctrace_lost_total{instance="b", pid="7", reason="abandoned"}', values: 0+1x20}
      - {series: 'gctrace_otlp_exports_total{instance="a", result="dropped"}', values: 0+1x20}
      - {series: 'gctrace_otlp_exports_total{instance="b", result="dropped"}', values: 0 1+0x19}
      - {series: 'gctrace_otlp_exports_total{instance="b", result="retried"}', values: 0+1x20}
    alert_rule_test:
      - alertname: GctraceSeriesLimitReached
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: a hides 3 processes. Use --group-by or raise --max-series.}
      - alertname: GctraceLosingMeasurements
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, reason: map_full}
            exp_annotations: {summary: "a is losing measurements, so its totals are too low."}
      - alertname: GctraceOtlpDropping
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, result: dropped}
            exp_annotations: {summary: a cannot deliver its OTLP exports.}
