# Merge this into your Prometheus configuration, with alerts.yml beside it.
rule_files:
  - alerts.yml

scrape_configs:
  # BrineDown looks for this job name.
  - job_name: brine
    scrape_interval: 1m
    # Give targets no label named node, environment, commit or role: brine's series use those.
    static_configs:
      - targets:
          - web1.example.com:9747
          - db1.example.com:9747
    # For nodes with a web_config:
    # scheme: https
    # tls_config: {ca_file: brine-ca.pem}
    # basic_auth: {username: prometheus, password_file: brine-password}
