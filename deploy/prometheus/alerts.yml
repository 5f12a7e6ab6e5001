# Each alert has a runbook entry of the same name in docs/monitoring.md.
groups:
  - name: mriqc
    rules:
      # Prometheus tells time in UTC: change these to your department's hours.
      - record: mriqc:working_hours
        expr: (hour() >= bool 8) * (hour() < bool 17) * (day_of_week() >= bool 1) * (day_of_week() <= bool 5)

      - alert: MriqcNodeDown
        expr: up{job="mriqc"} == 0 or mriqc_healthy == 0 or absent(up{job="mriqc"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The node cannot receive or score, so no series is being checked.

      # Only after two working hours, so that the night's silence does not count. A scanner that
      # has been silent for two weeks is taken to be gone.
      - alert: MriqcScannerSilent
        expr: >
          (time() - mriqc_last_image_timestamp_seconds > 2 * 3600 < 14 * 86400)
          and on () mriqc:working_hours == 1
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.scanner }} has sent nothing for hours."

      - alert: MriqcVerdictsLate
        expr: >
          mriqc_queue_age_seconds > 30
          or histogram_quantile(0.9, rate(mriqc_time_to_verdict_seconds_bucket[15m])) > 10
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Verdicts come too late to help at the scanner.

      - alert: MriqcReportsUndelivered
        expr: mriqc_outbox_age_seconds > 900 or mriqc_outbox_undeliverable > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Reports are not reaching {{ $labels.destination }}."

      - alert: MriqcReportsNotMade
        expr: increase(mriqc_report_failures_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: A report was due and could not be made.

      - alert: MriqcWorkerRestarting
        expr: increase(mriqc_worker_restarts_total[30m]) > 2
        labels: {severity: warning}
        annotations:
          summary: The worker keeps being restarted.

      - alert: MriqcDiskLow
        expr: mriqc_disk_low == 1 or mriqc_disk_free_bytes < 5e9
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The disk is nearly full; images are refused, or soon will be.

      - alert: MriqcFlagRateHigh
        expr: >
          sum by (scanner) (increase(mriqc_series_total{outcome="flagged"}[1d]))
          / (sum by (scanner) (increase(mriqc_series_total{outcome=~"passed|flagged"}[1d])) >= 30)
          > 0.25
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Over a quarter of the series from {{ $labels.scanner }} are flagged."

      # Localizers and maps are never checked, and make up a third or more of an ordinary exam.
      - alert: MriqcManyNotJudged
        expr: >
          sum by (scanner) (increase(mriqc_series_total{outcome="not_checked"}[1d]))
          / (sum by (scanner) (increase(mriqc_series_total[1d])) >= 30) > 0.75
          or sum by (scanner) (increase(mriqc_series_total{outcome="failed"}[1d])) >= 3
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Many series from {{ $labels.scanner }} are not checked or have failed."

      - alert: MriqcScannerDrift
        expr: max by (scanner) (mriqc_drift_alert) == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.scanner }} has changed."
