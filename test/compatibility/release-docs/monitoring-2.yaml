scrape_configs:
  - job_name: paidonce
    authorization: { credentials_file: /etc/prometheus/paidonce-key }
    static_configs:
      - targets: ["paidonce.internal:8787"]
