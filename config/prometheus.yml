# Scrapes one glyphd on this machine: prometheus --config.file=prometheus.yml
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - prometheus-alerts.yml

scrape_configs:
  - job_name: glyphd
    static_configs:
      - targets: ["127.0.0.1:7879"]
    # For a daemon with a password:
    # authorization:
    #   credentials_file: /etc/prometheus/glyphd-password
    # For a daemon with TLS:
    # scheme: https
    # tls_config:
    #   ca_file: /etc/prometheus/glyphd-ca.pem
