# For Prometheus and Alertmanager on freshet's own VM. Elsewhere, copy the job and the rule file into yours.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
  # Where README.md and docs/ can be browsed, for the runbook links.
  # external_labels: {freshet_docs: "https://git.example.org/data/freshet/blob/main"}

rule_files: [/usr/share/freshet/prometheus/rules.yml]

alerting:
  alertmanagers:
    - static_configs: [{targets: ["127.0.0.1:9093"]}]

scrape_configs:
  # The rules know freshet's targets by a job name that starts with "freshet".
  - job_name: freshet
    static_configs:
      - targets: ["127.0.0.1:9477", "127.0.0.1:9478"] # The daemon, and the monitor.
