global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: tercet-storage
    authorization: {credentials_file: /scrape/metrics.token}
    static_configs:
      - targets: ["a1:9384", "b1:9384", "c1:9384"]

  - job_name: tercet-frontend
    scheme: https
    tls_config: {ca_file: /scrape/ca.pem, server_name: tercet}
    authorization: {credentials_file: /scrape/metrics.token}
    dns_sd_configs:
      - {names: [frontend], type: A, port: 9324, refresh_interval: 5s}
