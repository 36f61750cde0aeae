# A prometheus.yml for a Prometheus on the same host as "vnpuctl monitor".
rule_files:
  - alerts.yml

scrape_configs:
  - job_name: vnpu
    scrape_interval: 15s
    static_configs:
      - targets: ["127.0.0.1:9394"]
