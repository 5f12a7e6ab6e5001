# Put the configuration in config/mriqc.toml and GRAFANA_PASSWORD=... in .env, then: docker compose up -d
# All three use the host's network, so the node sees each sender's true address and nothing is
# published that its own configuration does not open.
name: mriqc

x-confined: &confined
  network_mode: host
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  node:
    <<: *confined
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args:
        TORCH: cpu # for a GPU: cuda, and add `gpus: all` to this service
    init: true
    read_only: true
    tmpfs: [/tmp]
    stop_grace_period: 15s
    volumes:
      - ./config:/etc/mriqc-daemon:ro
      - data:/data

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=1y
      - --web.listen-address=127.0.0.1:9090
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    <<: *confined
    image: grafana/grafana:12.1.1
    environment:
      GF_SERVER_HTTP_ADDR: 127.0.0.1
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?put a password for Grafana in .env}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboard.json:/etc/grafana/dashboards/mriqc.json:ro
      - grafana:/var/lib/grafana

volumes:
  data:
  prometheus:
  grafana:
