# promtool test rules alerts_test.yml. Time starts at midnight on a Thursday.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="mriqc"}', values: 1x5 0x5 1x10}
      - {series: 'mriqc_healthy{job="mriqc"}', values: 1x12 0x8}
    alert_rule_test:
      - {eval_time: 5m, alertname: MriqcNodeDown}
      - eval_time: 9m
        alertname: MriqcNodeDown
        exp_alerts: &down
          - exp_labels: {severity: critical, job: mriqc}
            exp_annotations: {summary: "The node cannot receive or score, so no series is being checked."}
      - {eval_time: 12m, alertname: MriqcNodeDown}
      - {eval_time: 16m, alertname: MriqcNodeDown, exp_alerts: *down}

  - interval: 4m
    input_series:
      - {series: 'mriqc_last_image_timestamp_seconds{scanner="idle"}', values: 1x1000}
      - {series: 'mriqc_last_image_timestamp_seconds{scanner="busy"}', values: 0+240x1000}
    alert_rule_test:
      - {eval_time: 9h, alertname: MriqcScannerSilent}
      - eval_time: 11h
        alertname: MriqcScannerSilent
        exp_alerts:
          - exp_labels: {severity: warning, scanner: idle}
            exp_annotations: {summary: idle has sent nothing for hours.}
      - {eval_time: 22h, alertname: MriqcScannerSilent}
      - {eval_time: 60h, alertname: MriqcScannerSilent} # noon on Saturday

  - interval: 1m
    input_series:
      - {series: mriqc_queue_age_seconds, values: 1x10 60+60x10 0x60}
      - {series: 'mriqc_time_to_verdict_seconds_bucket{le="10"}', values: 0+1x40 40x40}
      - {series: 'mriqc_time_to_verdict_seconds_bucket{le="30"}', values: 0+1x81}
      - {series: 'mriqc_time_to_verdict_seconds_bucket{le="+Inf"}', values: 0+1x81}
    alert_rule_test:
      - {eval_time: 10m, alertname: MriqcVerdictsLate}
      - eval_time: 18m
        alertname: MriqcVerdictsLate
        exp_alerts: &late
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Verdicts come too late to help at the scanner.}
      - {eval_time: 35m, alertname: MriqcVerdictsLate}
      - {eval_time: 60m, alertname: MriqcVerdictsLate, exp_alerts: *late}

  - interval: 1m
    input_series:
      - {series: 'mriqc_outbox_age_seconds{destination="DOWN"}', values: 0+60x20}
      - {series: 'mriqc_outbox_undeliverable{destination="PICKY"}', values: 0x12 1x8}
      - {series: mriqc_report_failures_total, values: 0x12 1x8}
      - {series: mriqc_worker_restarts_total, values: 0x5 1x6 4x8}
      - {series: mriqc_disk_free_bytes, values: 9000000000x12 1000000000x8}
      - {series: 'mriqc_drift_alert{scanner="MR1", subject="phantom"}', values: 0x12 1x8}
    alert_rule_test:
      - {eval_time: 10m, alertname: MriqcReportsUndelivered}
      - eval_time: 20m
        alertname: MriqcReportsUndelivered
        exp_alerts:
          - exp_labels: {severity: warning, destination: DOWN}
            exp_annotations: {summary: Reports are not reaching DOWN.}
          - exp_labels: {severity: warning, destination: PICKY}
            exp_annotations: {summary: Reports are not reaching PICKY.}
      - {eval_time: 10m, alertname: MriqcReportsNotMade}
      - eval_time: 20m
        alertname: MriqcReportsNotMade
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: A report was due and could not be made.}
      - {eval_time: 10m, alertname: MriqcWorkerRestarting}
      - eval_time: 20m
        alertname: MriqcWorkerRestarting
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: The worker keeps being restarted.}
      - {eval_time: 10m, alertname: MriqcDiskLow}
      - eval_time: 20m
        alertname: MriqcDiskLow
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "The disk is nearly full; images are refused, or soon will be."}
      - {eval_time: 10m, alertname: MriqcScannerDrift}
      - eval_time: 20m
        alertname: MriqcScannerDrift
        exp_alerts:
          - exp_labels: {severity: warning, scanner: MR1}
            exp_annotations: {summary: MR1 has changed.}

  - interval: 4m
    input_series:
      - {series: 'mriqc_series_total{scanner="usual", outcome="passed"}', values: 0+9x60}
      - {series: 'mriqc_series_total{scanner="usual", outcome="flagged"}', values: 0+1x60}
      - {series: 'mriqc_series_total{scanner="usual", outcome="not_checked"}', values: 0+8x60}
      - {series: 'mriqc_series_total{scanner="worse", outcome="passed"}', values: 0+1x60}
      - {series: 'mriqc_series_total{scanner="worse", outcome="flagged"}', values: 0+1x60}
      - {series: 'mriqc_series_total{scanner="few", outcome="flagged"}', values: 0x5 2x55}
      - {series: 'mriqc_series_total{scanner="unjudged", outcome="not_checked"}', values: 0+2x60}
      - {series: 'mriqc_series_total{scanner="failing", outcome="failed"}', values: 0x5 4x55}
    alert_rule_test:
      - eval_time: 3h
        alertname: MriqcFlagRateHigh
        exp_alerts:
          - exp_labels: {severity: warning, scanner: worse}
            exp_annotations: {summary: Over a quarter of the series from worse are flagged.}
      - eval_time: 3h
        alertname: MriqcManyNotJudged
        exp_alerts:
          - exp_labels: {severity: warning, scanner: unjudged}
            exp_annotations: {summary: Many series from unjudged are not checked or have failed.}
          - exp_labels: {severity: warning, scanner: failing}
            exp_annotations: {summary: Many series from failing are not checked or have failed.}
