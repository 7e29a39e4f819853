# Alerts for freshet. "critical" should wake somebody; "warning" can wait for the morning.
#
# Every daemon and monitor reports on the same database, so each rule combines their metrics into one alert. If one
# Prometheus watches several databases, give the targets of each database a different label `installation`.
groups:
  - name: freshet
    rules:
      # A monitor that cannot reach the database keeps reporting its last known state. The rules ignore that
      # monitor while another monitor has newer data.
      - record: freshet:view_is_outdated
        expr: |
          freshet_monitor_last_read_timestamp_seconds
            < on (installation) group_left ()
          max by (installation) (freshet_monitor_last_read_timestamp_seconds) - 120

      # One series for each load, even while a change of owner is reaching the monitors.
      - record: freshet:load_contact
        expr: |
          topk by (installation, load) (1, max by (installation, load, domain, owner, runbook) (
            freshet_load_info unless on (job, instance) freshet:view_is_outdated
          ))

      # Uses the deadline, so that it works even if every monitor hangs. A disabled or paused load has a deadline of
      # +Inf. The monitors get a minute to see that the load is stale, because only then is its root cause known.
      - record: freshet:load_overdue_seconds
        expr: |
          time() - max by (installation, load) (
            freshet_load_freshness_deadline_timestamp_seconds unless on (job, instance) freshet:view_is_outdated
          ) >= 60
          or
          time() - max by (installation, load) (
            freshet_load_freshness_deadline_timestamp_seconds unless on (job, instance) freshet:view_is_outdated
          ) > 0
          and min by (installation, load) (freshet_load_stale unless on (job, instance) freshet:view_is_outdated) == 1

      # One series for each load whose root cause is another load, even while the monitors disagree.
      - record: freshet:load_upstream_cause
        expr: |
          topk by (installation, load) (1, max by (installation, load, root_cause) (
            freshet_load_root_cause_info
            unless label_replace(freshet_load_root_cause_info, "root_cause", "$1", "load", "(.+)")
            unless on (job, instance) freshet:view_is_outdated
          ))

      # The loads that can page, under the label root_cause. A paused or disabled load pages nobody.
      - record: freshet:pageable_cause
        expr: |
          max by (installation, root_cause) (label_replace(
            freshet:load_contact unless on (installation, load) (
              (freshet_load_paused == 1 or freshet_load_enabled == 0) unless on (job, instance) freshet:view_is_outdated
            ),
            "root_cause", "$1", "load", "(.+)"
          ))

      # The stale loads for which another load pages. The value is the last time that the monitors named that cause.
      # When a cause is fixed, each load below it is its own root cause until it has run. So a load keeps its cause for
      # 15 minutes, or else the fix would page all their owners.
      - record: freshet:load_waits_for
        expr: |
          (
            time() * freshet:load_upstream_cause and freshet:load_waits_for and on (installation, root_cause) freshet:pageable_cause
            or on (installation, load)
            freshet:load_waits_for > time() - 15 * 60 and on (installation, root_cause) freshet:pageable_cause
            or on (installation, load)
            time() * freshet:load_upstream_cause and on (installation, root_cause) freshet:pageable_cause
          )
          and on (installation, load) freshet:load_overdue_seconds

      # The one page for a cause: a load that is stale by itself, or that makes other loads stale. Both are one alert
      # with the same labels, so a source that does first one and then the other pages only once. The value is 0 unless
      # the load is stale itself.
      - alert: FreshetLoadStale
        expr: |
          (
            (freshet:load_overdue_seconds unless on (installation, load) freshet:load_waits_for)
            or
            0 * count by (installation, load) (label_replace(
              count by (installation, root_cause) (freshet:load_waits_for), "load", "$1", "root_cause", "(.+)"
            ))
          )
          * on (installation, load) group_left (domain, owner, runbook) freshet:load_contact
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ $labels.load }}
            {{- if gt $value 0.0 }} is older than was promised{{ end }}
            {{- with printf "freshet:load_waits_for{installation=%q, root_cause=%q}" $labels.installation $labels.load | query }}
            {{- if gt $value 0.0 }}, and{{ end }} makes {{ len . }} other load{{ if gt (len .) 1 }}s{{ end }} stale
            {{- end }}
          description: >-
            {{ if gt $value 0.0 }}Its deadline passed {{ humanizeDuration $value }} ago. `freshet explain {{ $labels.load }}`
            shows the reason.
            {{- else }}Other loads need newer data from it. `freshet age {{ $labels.load }}` shows how old its data is.
            {{- end }}
            {{- with printf "freshet:load_upstream_cause{installation=%q, load=%q} unless on (installation, root_cause) freshet:pageable_cause" $labels.installation $labels.load | query }}
            Its root cause is {{ first . | label "root_cause" }}, which is paused or disabled.
            {{- end }}
            {{- $waiting := printf "freshet:load_contact and on (installation, load) freshet:load_waits_for{installation=%q, root_cause=%q}" $labels.installation $labels.load }}
            {{- with query $waiting }}
            Stale because of it:
            {{- range $index, $load := sortByLabel "load" . }}{{ if lt $index 100 }}{{ if $index }},{{ end }} {{ label "load" $load }}{{ end }}{{ end }}
            {{- if gt (len .) 100 }} and more{{ end }}.
            Their owners:
            {{- range $index, $owner := printf "count by (owner) (%s)" $waiting | query | sortByLabel "owner" }}
            {{- if $index }},{{ end }} {{ or (label "owner" $owner) "no owner" }} ({{ value $owner }})
            {{- end }}.
            {{- end }}
          runbook_url: >-
            {{ if $labels.runbook }}{{ $labels.runbook }}{{ else
            }}{{ or $externalLabels.freshet_docs "file:///usr/share/doc/freshet" }}/docs/runbooks/load-stale.md{{ end }}

      - alert: FreshetLoadStale
        expr: |
          freshet:load_waits_for * on (installation, load) group_left (domain, owner, runbook) freshet:load_contact
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.load }} is stale, and waits for {{ $labels.root_cause }}'
          description: 'The owner of {{ $labels.root_cause }} is being paged. `freshet explain {{ $labels.load }}` shows the chain.'
          runbook_url: '{{ or $externalLabels.freshet_docs "file:///usr/share/doc/freshet" }}/docs/runbooks/load-waits.md'

      # The root cause is not a label, because a change of cause would start the 5 minutes again.
      - alert: FreshetLoadAtRisk
        expr: |
          (min by (installation, load, domain) (
            freshet_load_at_risk unless on (job, instance) freshet:view_is_outdated
          ) == 1)
          * on (installation, load) group_left (owner, runbook) freshet:load_contact
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.load }} may miss its deadline
            {{- with printf "freshet:load_upstream_cause{installation=%q, load=%q}" $labels.installation $labels.load | query }}
            because of {{ first . | label "root_cause" }}
            {{- end }}
          description: 'An attempt has failed, or the work ahead of it would end too late. `freshet explain {{ $labels.load }}` shows which.'
          runbook_url: >-
            {{ if $labels.runbook }}{{ $labels.runbook }}{{ else
            }}{{ or $externalLabels.freshet_docs "file:///usr/share/doc/freshet" }}/docs/runbooks/load-at-risk.md{{ end }}

      - alert: FreshetRetriesExhausted
        expr: |
          (min by (installation, load, domain) (
            freshet_load_retries_exhausted unless on (job, instance) freshet:view_is_outdated
          ) == 1)
          * on (installation, load) group_left (owner, runbook) freshet:load_contact
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.load }} has failed, with no retry left'
          description: 'freshet will not run the load again before its next slot. See `freshet logs {{ $labels.load }}`.'
          runbook_url: >-
            {{ if $labels.runbook }}{{ $labels.runbook }}{{ else
            }}{{ or $externalLabels.freshet_docs "file:///usr/share/doc/freshet" }}/docs/runbooks/retries-exhausted.md{{ end }}

      - alert: FreshetLandingBlocked
        expr: |
          (min by (installation, load, domain, table) (
            freshet_table_blocked unless on (job, instance) freshet:view_is_outdated
          ) == 1)
          * on (installation, load) group_left (owner, runbook) freshet:load_contact
        labels: {severity: warning}
        annotations:
          summary: 'A check has blocked {{ $labels.table }}'
          description: '`freshet runs {{ $labels.load }}` names the check and some of the rows.'
          runbook_url: '{{ or $externalLabels.freshet_docs "file:///usr/share/doc/freshet" }}/docs/runbooks/landing-blocked.md'

      - alert: FreshetCheckFailed
        expr: |
          (min by (installation, load, domain, table, check) (
            freshet_check_failed unless on (job, instance) freshet:view_is_outdated
          ) == 1 unless on (installation, load, table) freshet_table_blocked == 1)
          * on (installation, load) group_left (owner, runbook) freshet:load_contact
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.table }} has landed, but fails the check {{ $labels.check }}'
          description: '`freshet explain {{ $labels.load }}` shows what the check has found.'
          runbook_url: '{{ or $externalLabels.freshet_docs "file:///usr/share/doc/freshet" }}/docs/runbooks/check-failed.md'

      - alert: FreshetPauseTooLong
        expr: |
          (time() - (max by (installation, load, domain) (
            freshet_load_paused_since_timestamp_seconds unless on (job, instance) freshet:view_is_outdated
          ) != 0) > 7 * 24 * 3600)
          * on (installation, load) group_left (owner) freshet:load_contact
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.load }} has been paused for over a week'
          description: Resume the load, or disable it in a pull request that says why.
          runbook_url: '{{ or $externalLabels.freshet_docs "file:///usr/share/doc/freshet" }}/docs/runbooks/pause-too-long.md'

      # Compares with the monitor's last read and not with time(), so that a database outage does not fire this too.
      - alert: FreshetMasterDown
        expr: |
          min by (installation) (
            (freshet_monitor_last_read_timestamp_seconds - freshet_master_last_tick_timestamp_seconds)
            unless on (job, instance) freshet:view_is_outdated
          ) > 30
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: No freshet daemon is starting loads
          description: Running loads continue, but no new runs start. See `systemctl status freshet`.
          runbook_url: '{{ or $externalLabels.freshet_docs "file:///usr/share/doc/freshet" }}/docs/runbooks/master-down.md'

      - alert: FreshetDatabaseDown
        expr: max by (installation) (freshet_database_up) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: freshet cannot reach its database
          description: No new runs start, and running loads are killed when their leases end. See `freshet doctor`.
          runbook_url: '{{ or $externalLabels.freshet_docs "file:///usr/share/doc/freshet" }}/docs/runbooks/database-down.md'

      - alert: FreshetMonitorStalled
        expr: |
          (time() - freshet_monitor_last_read_timestamp_seconds > 120)
          unless on (installation) max by (installation) (freshet_database_up) == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: 'The freshet monitor at {{ $labels.instance }} has stopped reading the database'
          description: The metrics of this monitor are out of date. Its routes /readyz and /healthz say why.
          runbook_url: '{{ or $externalLabels.freshet_docs "file:///usr/share/doc/freshet" }}/docs/runbooks/monitor-stalled.md'

      - alert: FreshetTargetAbsent
        expr: |
          absent(freshet_database_up)
          or (max by (installation) (up{job=~"freshet.*"}) == 0
              and on () freshet_database_up)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Prometheus reaches no freshet daemon or monitor
          description: No other freshet alert can fire, and loads may not be running.
          runbook_url: '{{ or $externalLabels.freshet_docs "file:///usr/share/doc/freshet" }}/docs/runbooks/target-absent.md'

      - alert: FreshetTargetAbsent
        expr: |
          up{job=~"freshet.*"} == 0
          and on (installation) max by (installation) (up{job=~"freshet.*"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'Prometheus cannot reach freshet at {{ $labels.instance }}'
          description: Prometheus still reaches another freshet daemon or monitor.
          runbook_url: '{{ or $externalLabels.freshet_docs "file:///usr/share/doc/freshet" }}/docs/runbooks/target-absent.md'

      - alert: FreshetReloadRejected
        expr: |
          max by (installation) (
            freshet_config_last_reload_successful unless on (job, instance) freshet:view_is_outdated
          ) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: freshet has refused a config file
          description: The last good version of the file stays active. `freshet status` names the file and the line.
          runbook_url: '{{ or $externalLabels.freshet_docs "file:///usr/share/doc/freshet" }}/docs/runbooks/reload-rejected.md'

      # This one rule covers a bad commit, a fetch that fails, and a timer that has stopped.
      - alert: FreshetConfigBehindGit
        expr: |
          min by (installation) (
            (freshet_monitor_last_read_timestamp_seconds - freshet_config_last_sync_success_timestamp_seconds)
            unless on (job, instance) freshet:view_is_outdated
          ) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The config that freshet runs may not be the one in Git
          description: 'No sync has succeeded for {{ humanizeDuration $value }}. `freshet status` says why.'
          runbook_url: '{{ or $externalLabels.freshet_docs "file:///usr/share/doc/freshet" }}/docs/runbooks/config-behind-git.md'

      - alert: FreshetZombieLocks
        expr: max by (installation) (increase(freshet_zombie_locks_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: A run has lost its supervisor or its lease in the last hour
          description: freshet has freed the lock, and retries the run by the retry policy. `freshet runs` lists the run as lost.
          runbook_url: '{{ or $externalLabels.freshet_docs "file:///usr/share/doc/freshet" }}/docs/runbooks/zombie-locks.md'

      - alert: FreshetLineageEventsDelayed
        expr: |
          max by (installation) (freshet_openlineage_events_queued) > 0
          unless max by (installation) (increase(freshet_openlineage_events_sent_total[5m])) > 0
        for: 25m
        labels: {severity: warning}
        annotations:
          summary: OpenLineage events wait, and the receiver takes none
          description: Loads are not affected. The daemon's log says why the events wait.
          runbook_url: '{{ or $externalLabels.freshet_docs "file:///usr/share/doc/freshet" }}/docs/runbooks/lineage-events-delayed.md'

      - alert: FreshetLineageEventsDropped
        expr: max by (installation, reason) (increase(freshet_openlineage_events_dropped_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: 'OpenLineage events were dropped in the last hour: {{ $labels.reason }}'
          description: Loads are not affected, but the catalog lacks some of their runs.
          runbook_url: '{{ or $externalLabels.freshet_docs "file:///usr/share/doc/freshet" }}/docs/runbooks/lineage-events-dropped.md'

      - alert: FreshetLakeDiskFilling
        expr: min by (installation) (freshet_lake_disk_free_bytes / freshet_lake_disk_size_bytes) < 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The lake's disk has only {{ $value | humanizePercentage }} of its space left"
          description: When the disk is full, no table can land.
          runbook_url: '{{ or $externalLabels.freshet_docs "file:///usr/share/doc/freshet" }}/docs/runbooks/lake-disk-filling.md'

      # Fires for a paused load too, because the source's disk still fills.
      - alert: FreshetWalRetained
        expr: max by (installation, domain, load, slot) (freshet_cdc_retained_wal_bytes) > 5 * 2 ^ 30
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.load }} makes its source keep {{ humanize1024 $value }}B of WAL'
          description: 'The replication slot {{ $labels.slot }} retains the WAL until the load succeeds, or until `freshet lake reset` drops the replication slot.'
          runbook_url: '{{ or $externalLabels.freshet_docs "file:///usr/share/doc/freshet" }}/docs/runbooks/wal-retained.md'

      - alert: FreshetWalRetained
        expr: time() - max by (installation, domain, load, slot) (freshet_cdc_last_measured_timestamp_seconds) > 25 * 3600
        labels: {severity: warning}
        annotations:
          summary: 'freshet cannot measure how much WAL the source keeps for {{ $labels.load }}'
          description: 'The replication slot {{ $labels.slot }} was last measured {{ humanizeDuration $value }} ago.'
          runbook_url: '{{ or $externalLabels.freshet_docs "file:///usr/share/doc/freshet" }}/docs/runbooks/wal-retained.md'

      # No run will advance the replication slot, so the source's disk will fill.
      - alert: FreshetReplicationSlotUnused
        expr: max by (installation, domain, load, slot) (freshet_cdc_slot_unused) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.load }} no longer captures changes, and its source still keeps WAL for it'
          description: '`freshet lake reset {{ $labels.load }}` drops the replication slot {{ $labels.slot }}.'
          runbook_url: '{{ or $externalLabels.freshet_docs "file:///usr/share/doc/freshet" }}/docs/runbooks/replication-slot-unused.md'

      - alert: FreshetClockSkew
        expr: |
          max by (installation) (freshet_dispatch_held unless on (job, instance) freshet:view_is_outdated) == 1
          unless on (installation)
          max by (installation) (freshet_master_dispatching unless on (job, instance) freshet:view_is_outdated) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: freshet starts no runs, because a clock seems to be wrong
          description: A host's clock is far from the database's, or has jumped. See `freshet doctor`.
          runbook_url: '{{ or $externalLabels.freshet_docs "file:///usr/share/doc/freshet" }}/docs/runbooks/clock-skew.md'

      - alert: FreshetClockSkew
        expr: |
          max by (installation) (abs(freshet_clock_skew_seconds)) > 10
          or max by (installation) (freshet_dispatch_held) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A freshet host's clock is drifting from the database's
          description: If the clocks differ by more than 30 seconds, a daemon on that host starts no runs.
          runbook_url: '{{ or $externalLabels.freshet_docs "file:///usr/share/doc/freshet" }}/docs/runbooks/clock-skew.md'

      # This alert is sent to nobody. When an outage ends, loads are still stale, and this alert suppresses their
      # alerts while they catch up. The second half of the expression covers an outage in which the monitor or
      # Prometheus was also down. That half does not apply to a daemon that stops and starts repeatedly.
      - alert: FreshetCatchingUp
        expr: |
          max by (installation) (max_over_time(ALERTS{
            alertname=~"FreshetMasterDown|FreshetDatabaseDown|FreshetClockSkew", alertstate="firing", severity="critical"
          }[15m]))
          or clamp_max(count by (installation) (
            time() - freshet_master_recovered_timestamp_seconds < 15 * 60
            and freshet_master_recovered_timestamp_seconds > 0
            unless changes(freshet_master_recovered_timestamp_seconds[1h]) > 2
          ), 1)
        labels: {severity: none}
        annotations:
          summary: freshet has had an outage in the last 15 minutes
          runbook_url: '{{ or $externalLabels.freshet_docs "file:///usr/share/doc/freshet" }}/docs/runbooks/master-down.md'
