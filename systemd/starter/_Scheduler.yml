# When loads run. After an edit: systemctl reload freshet
timezone: UTC

retry_policy:
  max_attempts: 2
  backoff_minutes: 20

loads:
  - domain: Host
    source: Disks
    schedule: {type: intraday, interval_hours: 1}
