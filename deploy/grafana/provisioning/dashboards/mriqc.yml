apiVersion: 1
providers:
  - name: mriqc
    type: file
    options:
      path: /etc/grafana/dashboards
