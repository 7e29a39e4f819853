# promtool test rules config/prometheus/rules_test.yml
#
# A sample is a minute, and time() starts at 0: "0+60x20" is a timestamp that keeps up with the clock.
# Most tests ask for everything that is firing, so they also show that nothing else is.
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: a stale load is one page to its owner, however many monitors see it, until it succeeds
    interval: 1m
    external_labels: {freshet_docs: "https://git.example.org/freshet"}
    input_series:
      - &watched {series: 'freshet_database_up{instance="a"}', values: 1x70}
      - series: freshet_load_freshness_deadline_timestamp_seconds{instance="a", load="Sales_Orders", domain="Sales"}
        values: 300x9 86400x9
      - series: freshet_load_freshness_deadline_timestamp_seconds{instance="b", load="Sales_Orders", domain="Sales"}
        values: 300x9 86400x9
      - &orders {series: 'freshet_load_info{instance="a", load="Sales_Orders", domain="Sales", owner="sales"}', values: 1x70}
      - {series: 'freshet_load_info{instance="b", load="Sales_Orders", domain="Sales", owner="sales"}', values: 1x70}
    alert_rule_test:
      - {eval_time: 5m, alertname: FreshetLoadStale, exp_alerts: []}
      - eval_time: 7m
        alertname: FreshetLoadStale
        exp_alerts:
          - exp_labels: {severity: critical, load: Sales_Orders, domain: Sales, owner: sales}
            exp_annotations:
              summary: Sales_Orders is older than was promised
              description: Its deadline passed 2m 0s ago. `freshet explain Sales_Orders` shows the reason.
              runbook_url: https://git.example.org/freshet/docs/runbooks/load-stale.md
      - {eval_time: 10m, alertname: FreshetLoadStale, exp_alerts: []}

  - name: a source pages once for the loads below it, before and after it is stale itself, and while they catch up
    interval: 1m
    input_series:
      - *watched
      - &feed {series: 'freshet_load_info{load="Shop_Feed", domain="Shop", owner="shop"}', values: 1x70}
      - &mart {series: 'freshet_load_info{load="Sales_Mart", domain="Sales", owner="sales"}', values: 1x70}
      - {series: 'freshet_load_info{load="Hr_Mart", domain="Hr"}', values: 1x70}
      - {series: 'freshet_load_freshness_deadline_timestamp_seconds{load="Shop_Feed"}', values: 480x10 86400x30}
      - &mart_deadline {series: 'freshet_load_freshness_deadline_timestamp_seconds{load="Sales_Mart"}', values: 290x40}
      - {series: 'freshet_load_freshness_deadline_timestamp_seconds{load="Hr_Mart"}', values: 290x12 86400x30}
      # At 5m the deadline has passed, but the monitor has not seen that yet.
      - {series: 'freshet_load_stale{load="Sales_Mart"}', values: 0x5 1x35}
      - {series: 'freshet_load_root_cause_info{load="Sales_Mart", root_cause="Shop_Feed"}', values: _x6 1x4 stale}
      - {series: 'freshet_load_root_cause_info{load="Hr_Mart", root_cause="Shop_Feed"}', values: _x6 1x4 stale}
      # The source is fixed at 11m. Hr_Mart catches up, and Sales_Mart never does.
      - {series: 'freshet_load_root_cause_info{load="Sales_Mart", root_cause="Sales_Mart"}', values: _x11 1x30}
    alert_rule_test:
      - {eval_time: 5m, alertname: FreshetLoadStale, exp_alerts: []}
      - eval_time: 6m
        alertname: FreshetLoadStale
        exp_alerts:
          - exp_labels: {severity: critical, load: Shop_Feed, domain: Shop, owner: shop}
            exp_annotations:
              summary: Shop_Feed makes 2 other loads stale
              description: >-
                Other loads need newer data from it. `freshet age Shop_Feed` shows how old its data is.
                Stale because of it: Hr_Mart, Sales_Mart. Their owners: no owner (1), sales (1).
              runbook_url: file:///usr/share/doc/freshet/docs/runbooks/load-stale.md
          - exp_labels: {severity: warning, load: Sales_Mart, domain: Sales, owner: sales, root_cause: Shop_Feed}
            exp_annotations:
              summary: Sales_Mart is stale, and waits for Shop_Feed
              description: The owner of Shop_Feed is being paged. `freshet explain Sales_Mart` shows the chain.
              runbook_url: file:///usr/share/doc/freshet/docs/runbooks/load-waits.md
          - exp_labels: {severity: warning, load: Hr_Mart, domain: Hr, root_cause: Shop_Feed}
            exp_annotations:
              summary: Hr_Mart is stale, and waits for Shop_Feed
              description: The owner of Shop_Feed is being paged. `freshet explain Hr_Mart` shows the chain.
              runbook_url: file:///usr/share/doc/freshet/docs/runbooks/load-waits.md
    promql_expr_test:
      - expr: &minutes_paged 'sum by (load) (count_over_time(ALERTS{severity="critical"}[1h]))'
        eval_time: 24m
        exp_samples: [{labels: '{load="Shop_Feed"}', value: 19}]
      - expr: &paged 'count by (load) (ALERTS{severity="critical"})'
        eval_time: 26m
        exp_samples: [{labels: '{load="Sales_Mart"}', value: 1}]

  - name: when a root cause is paused, the owners below it are paged
    interval: 1m
    input_series:
      - *watched
      - *feed
      - *mart
      - *mart_deadline
      - &waits {series: 'freshet_load_root_cause_info{load="Sales_Mart", root_cause="Shop_Feed"}', values: 1x10}
      - {series: 'freshet_load_paused{load="Shop_Feed"}', values: 0x7 1x3}
    promql_expr_test:
      - {expr: *paged, eval_time: 7m, exp_samples: [{labels: '{load="Shop_Feed"}', value: 1}]}
    alert_rule_test:
      - eval_time: 8m
        alertname: FreshetLoadStale
        exp_alerts:
          - exp_labels: {severity: critical, load: Sales_Mart, domain: Sales, owner: sales}
            exp_annotations:
              summary: Sales_Mart is older than was promised
              description: >-
                Its deadline passed 3m 10s ago. `freshet explain Sales_Mart` shows the reason.
                Its root cause is Shop_Feed, which is paused or disabled.
              runbook_url: file:///usr/share/doc/freshet/docs/runbooks/load-stale.md

  - name: a disabled root cause pages nobody either
    interval: 1m
    input_series:
      - *watched
      - *feed
      - *mart
      - *mart_deadline
      - *waits
      - {series: 'freshet_load_enabled{load="Shop_Feed"}', values: 0x10}
    promql_expr_test:
      - {expr: *minutes_paged, eval_time: 7m, exp_samples: [{labels: '{load="Sales_Mart"}', value: 2}]}

  - name: a load at risk names its root cause, and pages nobody
    interval: 1m
    input_series:
      - *watched
      - *feed
      - *mart
      - *waits
      - {series: 'freshet_load_at_risk{load="Sales_Mart", domain="Sales"}', values: 1x10}
    promql_expr_test:
      - {expr: *paged, eval_time: 6m}
    alert_rule_test:
      - eval_time: 6m
        alertname: FreshetLoadAtRisk
        exp_alerts:
          - exp_labels: {severity: warning, load: Sales_Mart, domain: Sales, owner: sales}
            exp_annotations:
              summary: Sales_Mart may miss its deadline because of Shop_Feed
              description: An attempt has failed, or the work ahead of it would end too late. `freshet explain Sales_Mart` shows which.
              runbook_url: file:///usr/share/doc/freshet/docs/runbooks/load-at-risk.md

  - name: a load's own runbook is the one that its alert links to
    interval: 1m
    input_series:
      - {series: 'freshet_load_retries_exhausted{load="A_B", domain="A"}', values: 0 1 1}
      - {series: 'freshet_load_info{load="A_B", domain="A", runbook="https://wiki/a"}', values: 1x3}
    alert_rule_test:
      - {eval_time: 0m, alertname: FreshetRetriesExhausted, exp_alerts: []}
      - eval_time: 1m
        alertname: FreshetRetriesExhausted
        exp_alerts:
          - exp_labels: {severity: warning, load: A_B, domain: A, runbook: "https://wiki/a"}
            exp_annotations:
              summary: A_B has failed, with no retry left
              description: freshet will not run the load again before its next slot. See `freshet logs A_B`.
              runbook_url: https://wiki/a

  - name: a load is at risk only once that has lasted
    interval: 1m
    input_series:
      - *watched
      - *orders
      - {series: 'freshet_load_at_risk{instance="a", load="Sales_Orders", domain="Sales"}', values: 1x10}
    promql_expr_test:
      - {expr: &firing 'count by (alertname, severity) (ALERTS{alertstate="firing"})', eval_time: 4m}
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="FreshetLoadAtRisk", severity="warning"}', value: 1}

  - name: a disabled or paused load pages nobody
    interval: 1m
    input_series:
      - *watched
      - *orders
      - {series: 'freshet_load_freshness_deadline_timestamp_seconds{instance="a", load="Sales_Orders", domain="Sales"}', values: "+Inf +Inf +Inf"}
      - {series: 'freshet_load_paused_since_timestamp_seconds{instance="a", load="Sales_Orders", domain="Sales"}', values: 60x3}
    promql_expr_test:
      - {expr: *firing, eval_time: 2m}

  - name: a pause over a week old is a warning
    interval: 1m
    input_series:
      - *watched
      - {series: 'freshet_load_info{load="A_Paused"}', values: 1x10}
      - {series: 'freshet_load_info{load="A_Going"}', values: 1x10}
      - {series: 'freshet_load_paused_since_timestamp_seconds{load="A_Paused"}', values: -604500x10} # A week before 5m.
      - {series: 'freshet_load_paused_since_timestamp_seconds{load="A_Going"}', values: 0x10}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m}
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="FreshetPauseTooLong", severity="warning"}', value: 1}

  - name: a load goes stale even though the only monitor hangs
    interval: 1m
    input_series:
      - *watched
      - *orders
      - {series: 'freshet_load_freshness_deadline_timestamp_seconds{instance="a", load="Sales_Orders", domain="Sales"}', values: 300x10}
      - {series: 'freshet_monitor_last_read_timestamp_seconds{instance="a"}', values: 60x10}
    promql_expr_test:
      - {expr: *firing, eval_time: 3m}
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="FreshetLoadStale", severity="critical"}', value: 1}
          - {labels: '{alertname="FreshetMonitorStalled", severity="warning"}', value: 1}

  - name: a monitor that is cut off does not make a fresh load stale, nor hide a dead master
    interval: 1m
    input_series:
      - *watched
      - *orders
      - {series: 'freshet_database_up{instance="b"}', values: 0x20}
      - {series: 'freshet_monitor_last_read_timestamp_seconds{instance="a"}', values: 0+60x20}
      - {series: 'freshet_monitor_last_read_timestamp_seconds{instance="b"}', values: 0x20}
      - {series: 'freshet_master_last_tick_timestamp_seconds{instance="a"}', values: 0+60x9 540x10}
      - {series: 'freshet_master_last_tick_timestamp_seconds{instance="b"}', values: 0x20}
      - {series: 'freshet_load_freshness_deadline_timestamp_seconds{instance="a", load="Sales_Orders", domain="Sales"}', values: 86400x20}
      - {series: 'freshet_load_freshness_deadline_timestamp_seconds{instance="b", load="Sales_Orders", domain="Sales"}', values: 300x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 8m
        exp_samples:
          - {labels: '{alertname="FreshetMonitorStalled", severity="warning"}', value: 1}
      - expr: *firing
        eval_time: 12m
        exp_samples:
          - {labels: '{alertname="FreshetMonitorStalled", severity="warning"}', value: 1}
          - {labels: '{alertname="FreshetMasterDown", severity="critical"}', value: 1}
          - {labels: '{alertname="FreshetCatchingUp", severity="none"}', value: 1}

  - name: a dead master is one alert from two monitors, and its loads get 15 minutes to catch up
    interval: 1m
    input_series:
      - *watched
      - {series: 'freshet_monitor_last_read_timestamp_seconds{instance="a"}', values: 0+60x30}
      - {series: 'freshet_monitor_last_read_timestamp_seconds{instance="b"}', values: 0+60x30}
      - {series: 'freshet_master_last_tick_timestamp_seconds{instance="a"}', values: 0x4 300+60x25}
      - {series: 'freshet_master_last_tick_timestamp_seconds{instance="b"}', values: 0x4 300+60x25}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m}
      - expr: *firing
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="FreshetMasterDown", severity="critical"}', value: 1}
          - {labels: '{alertname="FreshetCatchingUp", severity="none"}', value: 1}
      - expr: *firing
        eval_time: 18m
        exp_samples:
          - {labels: '{alertname="FreshetCatchingUp", severity="none"}', value: 1}
      - {expr: *firing, eval_time: 21m}

  - name: a database outage is not also a dead master, a stalled monitor or a config behind Git
    interval: 1m
    input_series:
      - {series: 'freshet_database_up{instance="a"}', values: 1 0x20}
      - {series: 'freshet_database_up{instance="b"}', values: 1 0x20}
      - {series: 'freshet_monitor_last_read_timestamp_seconds{instance="a"}', values: 1x20}
      - {series: 'freshet_master_last_tick_timestamp_seconds{instance="a"}', values: 0x20}
      - {series: 'freshet_config_last_sync_success_timestamp_seconds{instance="a"}', values: 0x20}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m}
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="FreshetDatabaseDown", severity="critical"}', value: 1}
          - {labels: '{alertname="FreshetCatchingUp", severity="none"}', value: 1}

  - name: one target down is a warning, and all of them one page
    interval: 1m
    input_series:
      - {series: 'up{job="freshet", instance="a"}', values: 1x9 0x20}
      - {series: 'up{job="freshet", instance="b"}', values: 0x30}
      - {series: 'up{job="node", instance="c"}', values: 0x30}
      - {series: 'freshet_database_up{instance="a"}', values: 1x9 stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 4m}
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="FreshetTargetAbsent", severity="warning"}', value: 1}
      - expr: *firing
        eval_time: 13m
        exp_samples:
          - {labels: '{alertname="FreshetTargetAbsent", severity="critical"}', value: 1}

  - name: no target at all is a page
    interval: 1m
    input_series:
      - {series: 'up{job="node"}', values: 1x5}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m}
      - expr: *firing
        eval_time: 3m
        exp_samples:
          - {labels: '{alertname="FreshetTargetAbsent", severity="critical"}', value: 1}

  - name: one installation is missed even while another answers
    interval: 1m
    input_series:
      - {series: 'up{job="freshet", installation="test"}', values: 1x5}
      - {series: 'freshet_database_up{installation="test"}', values: 1x5}
      - {series: 'up{job="freshet", installation="production"}', values: 0x5}
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples:
          - {labels: '{alertname="FreshetTargetAbsent", severity="critical"}', value: 1}

  - name: a refused reload
    interval: 1m
    input_series:
      - *watched
      - {series: 'freshet_config_last_reload_successful{instance="a"}', values: 1 0x8 1}
      - {series: 'freshet_config_last_reload_successful{instance="b"}', values: 1 0x8 1}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m}
      - expr: *firing
        eval_time: 7m
        exp_samples:
          - {labels: '{alertname="FreshetReloadRejected", severity="warning"}', value: 1}
      - {expr: *firing, eval_time: 10m}

  - name: a sync that stops succeeding
    interval: 1m
    input_series:
      - *watched
      - {series: 'freshet_monitor_last_read_timestamp_seconds{instance="a"}', values: 0+60x30}
      - {series: 'freshet_config_last_sync_success_timestamp_seconds{instance="a"}', values: 0+60x9 540x14 1500+60x5}
    promql_expr_test:
      - {expr: *firing, eval_time: 19m}
      - expr: *firing
        eval_time: 21m
        exp_samples:
          - {labels: '{alertname="FreshetConfigBehindGit", severity="warning"}', value: 1}
      - {expr: *firing, eval_time: 26m}

  - name: a zombie lock is a warning for an hour
    interval: 1m
    input_series:
      - *watched
      - {series: 'freshet_zombie_locks_total{instance="a"}', values: 3x2 4x70}
      - {series: 'freshet_zombie_locks_total{instance="b"}', values: 3x2 4x70}
    promql_expr_test:
      - {expr: *firing, eval_time: 2m}
      - expr: *firing
        eval_time: 4m
        exp_samples:
          - {labels: '{alertname="FreshetZombieLocks", severity="warning"}', value: 1}
      - {expr: *firing, eval_time: 65m}

  - name: events that wait are a warning only while none is delivered, and so is a dropped event
    interval: 1m
    input_series:
      - *watched
      - {series: 'freshet_openlineage_events_queued{instance="a"}', values: 5x70 0x10}
      - {series: 'freshet_openlineage_events_sent_total{instance="a"}', values: 0+1x30 30x50}
      - {series: 'freshet_openlineage_events_dropped_total{instance="a", reason="refused"}', values: 0x72 1x8}
    promql_expr_test:
      - {expr: *firing, eval_time: 55m}
      - expr: *firing
        eval_time: 65m
        exp_samples:
          - {labels: '{alertname="FreshetLineageEventsDelayed", severity="warning"}', value: 1}
      - expr: *firing
        eval_time: 75m
        exp_samples:
          - {labels: '{alertname="FreshetLineageEventsDropped", severity="warning"}', value: 1}

  - name: a lake's disk that is nine tenths full is one warning
    interval: 1m
    input_series:
      - *watched
      - {series: 'freshet_lake_disk_size_bytes{instance="a"}', values: 100x40}
      - {series: 'freshet_lake_disk_free_bytes{instance="a"}', values: 11x19 9x20}
      - {series: 'freshet_lake_disk_size_bytes{instance="b"}', values: 100x40}
      - {series: 'freshet_lake_disk_free_bytes{instance="b"}', values: 11x19 9x20}
    promql_expr_test:
      - {expr: *firing, eval_time: 30m}
      - expr: *firing
        eval_time: 36m
        exp_samples:
          - {labels: '{alertname="FreshetLakeDiskFilling", severity="warning"}', value: 1}

  - name: a slot that holds gigabytes back is one page, and one that nobody measures is a warning
    interval: 1m
    input_series:
      - *watched
      - {series: 'freshet_cdc_retained_wal_bytes{instance="a", load="A_B", slot="s"}', values: 1e9x4 6e9x30}
      - {series: 'freshet_cdc_retained_wal_bytes{instance="b", load="A_B", slot="s"}', values: 1e9x4 6e9x30}
      - {series: 'freshet_cdc_last_measured_timestamp_seconds{instance="a", load="A_C", slot="t"}', values: -89000x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 15m}
      - expr: *firing
        eval_time: 21m
        exp_samples:
          - {labels: '{alertname="FreshetWalRetained", severity="critical"}', value: 1}
          - {labels: '{alertname="FreshetWalRetained", severity="warning"}', value: 1}

  - name: a replication slot that no load uses is a warning until it is dropped, however little it holds back
    interval: 1m
    input_series:
      - *watched
      - {series: 'freshet_cdc_slot_unused{instance="a", load="A_B", slot="s"}', values: 1x65 stale}
      - {series: 'freshet_cdc_slot_unused{instance="a", load="A_C", slot="t"}', values: 0x70}
    promql_expr_test:
      - {expr: *firing, eval_time: 59m}
      - expr: *firing
        eval_time: 65m
        exp_samples:
          - {labels: '{alertname="FreshetReplicationSlotUnused", severity="warning"}', value: 1}
      - {expr: *firing, eval_time: 68m}

  - name: a drifting clock is a warning
    interval: 1m
    input_series:
      - *watched
      - {series: 'freshet_clock_skew_seconds{instance="a"}', values: 2 -12x10}
      - {series: 'freshet_clock_skew_seconds{instance="b"}', values: 2 -15x10}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m}
      - expr: *firing
        eval_time: 7m
        exp_samples:
          - {labels: '{alertname="FreshetClockSkew", severity="warning"}', value: 1}

  - name: a held daemon is a page only if no other is dispatching
    interval: 1m
    input_series:
      - *watched
      - {series: 'freshet_dispatch_held{instance="a"}', values: 1x20}
      - {series: 'freshet_master_dispatching{instance="a"}', values: 1x9 0x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 8m
        exp_samples:
          - {labels: '{alertname="FreshetClockSkew", severity="warning"}', value: 1}
      - expr: *firing
        eval_time: 12m
        exp_samples:
          - {labels: '{alertname="FreshetClockSkew", severity="warning"}', value: 1}
          - {labels: '{alertname="FreshetClockSkew", severity="critical"}', value: 1}
          - {labels: '{alertname="FreshetCatchingUp", severity="none"}', value: 1}

  - name: after the whole host was down, loads get 15 minutes to catch up, unless the daemon keeps falling over
    interval: 1m
    input_series:
      - {series: 'freshet_master_recovered_timestamp_seconds{installation="rebooted"}', values: 0x4 _x55 3660x30}
      - {series: 'freshet_master_recovered_timestamp_seconds{installation="flapping"}', values: 0+60x90}
      - {series: 'freshet_master_recovered_timestamp_seconds{installation="new"}', values: 0x90}
    promql_expr_test:
      - expr: ALERTS{alertname="FreshetCatchingUp"}
        eval_time: 65m
        exp_samples:
          - labels: 'ALERTS{alertname="FreshetCatchingUp", alertstate="firing", installation="rebooted", severity="none"}'
            value: 1
      - {expr: 'ALERTS{alertname="FreshetCatchingUp"}', eval_time: 80m, exp_samples: []}

  - name: a blocked table is one alert however many checks fail, and a warning is one alert for its check
    interval: 1m
    input_series:
      - *watched
      - *orders
      - {series: 'freshet_table_blocked{load="Sales_Orders", table="a"}', values: 1x4 0x4}
      - {series: 'freshet_check_failed{load="Sales_Orders", table="a", check="unique(id)"}', values: 1x4 0x4}
      - {series: 'freshet_check_failed{load="Sales_Orders", table="a", check="row_count"}', values: 1x4 0x4}
      - {series: 'freshet_check_failed{load="Sales_Orders", table="b", check="unusual_size"}', values: 0x4 1x4}
    promql_expr_test:
      - expr: count by (alertname, table, owner) (ALERTS)
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="FreshetLandingBlocked", table="a", owner="sales"}', value: 1}
      - expr: count by (alertname, table, check) (ALERTS)
        eval_time: 7m
        exp_samples:
          - {labels: '{alertname="FreshetCheckFailed", table="b", check="unusual_size"}', value: 1}
