global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

# Prometheus only lists the alerts. To have people told, name your Alertmanager:
# alerting:
#   alertmanagers:
#     - static_configs:
#         - targets: ["alertmanager.example.org:9093"]

scrape_configs:
  - job_name: mriqc
    # With [http.tls], add `scheme: https` and a tls_config.
    static_configs:
      - targets: ["127.0.0.1:8080"]
