"""What Prometheus sees."""

import math
import re
import subprocess

from harness.docs import code_block, page
from harness.postgres import PASSWORD, url
from harness.site import WAIT_FOR_GO, parse
from harness.waiting import until

LAST_SUCCESS = "freshet_load_last_success_timestamp_seconds"
RECOVERED = "freshet_master_recovered_timestamp_seconds"
DEADLINE = "freshet_load_freshness_deadline_timestamp_seconds"


def test_series_exist_before_the_first_run_and_survive_a_restart(site):
    site.configure(
        {"A_B": "true", "A_Off": "true"}, loads={"A_Off": {"enabled": False, "disable_reason": "Cutover"}}
    )
    daemon = site.start_daemon()
    names = [LAST_SUCCESS, "freshet_load_stale", "freshet_load_running", "freshet_load_enabled"]
    assert [daemon.metric(name, "A_B") for name in names] == [0, 0, 0, 1]
    assert [daemon.metric(name, "A_Off") for name in [*names, DEADLINE]] == [0, 0, 0, 0, math.inf]
    assert daemon.metric(DEADLINE, "A_B") == parse(site.status("A_B")["deadline"]).timestamp()

    site.ok("trigger", "A_B")
    (run,) = site.await_runs("succeeded")
    daemon.stop()
    daemon = site.start_daemon()
    assert abs(daemon.metric(LAST_SUCCESS, "A_B") - parse(run["started_at"]).timestamp()) < 1e-5
    assert daemon.metric("freshet_master_last_tick_timestamp_seconds") > 0
    assert daemon.metric("freshet_dispatch_lag_seconds") > 0
    subprocess.run(["promtool", "check", "metrics"], input=daemon.get("/metrics")[1], text=True, check=True)


def test_durations_outcomes_queue_and_pools(site):
    in_pool = {"pools": ["gateway"]}
    bad = {"command": "false", "owner": 'Ana "A\\B"', "runbook": "https://wiki.example.org/bad"}
    commands = {"A_Good": "true", "A_Bad": bad, "A_Slow": WAIT_FOR_GO, "A_Next": "true"}
    site.configure(commands, loads={"A_Slow": in_pool, "A_Next": in_pool}, pools={"gateway": 1}, backoff=3600)
    daemon = site.start_daemon()
    for load in commands:
        site.ok("trigger", load)
        until(lambda load=load: load == "A_Next" or site.runs(load), f"{load} to start")

    for series in (
        'freshet_pool_used{pool="gateway"}',
        'freshet_pool_waiting{pool="gateway"}',
        'freshet_queue_length{kind="retry"}',
        'freshet_queue_length{kind="request"}',
        'freshet_load_runs_total{load="A_Good",domain="A",status="succeeded"}',
        'freshet_load_runs_total{load="A_Bad",domain="A",status="failed"}',
        r'freshet_load_info{load="A_Bad",domain="A",owner="Ana \"A\\B\"",runbook="https://wiki.example.org/bad"}',
    ):
        daemon.await_metric(series, 1)
    assert daemon.metric("freshet_load_last_duration_seconds", "A_Good") > 0
    assert daemon.metric("freshet_load_retries_exhausted", "A_Bad") == 0
    text = daemon.get("/metrics")[1]
    subprocess.run(["promtool", "check", "metrics"], input=text, text=True, check=True)
    assert [
        name for name in re.findall(r"# TYPE (\S+)", text) if f"`{name}`" not in page("monitoring.md")
    ] == []


def test_retries_are_exhausted_from_the_last_failure_until_a_success(site):
    site.configure({"A_B": "test -e mended"}, retries=1)
    daemon = site.start_daemon()
    site.ok("trigger", "A_B")
    daemon.await_metric("freshet_load_retries_exhausted", 1, "A_B")
    assert site.statuses() == ["failed", "failed"]
    site.release("mended")
    site.ok("run", "A_B")
    daemon.await_metric("freshet_load_retries_exhausted", 0, "A_B")


def test_a_monitor_on_the_documented_read_only_role_sees_the_daemon_stop(site, postgres, database, sql):
    role = f"monitor_{database}"
    sql(f"create role {role} login password '{PASSWORD}'")
    grants = code_block("deployment.md", "A database of your own", "sql").split("\\connect freshet")[1]
    sql(grants.replace("freshet_monitor", role))
    site.configure({"A_B": "true"})
    daemon = site.start_daemon()
    reader = {"FRESHET_DATABASE": url(postgres.port, database).replace("//freshet", f"//{role}")}
    monitor = site.start_monitor(environment=reader)
    monitor.await_metric("freshet_master_dispatching", 1)
    assert monitor.metric("freshet_load_enabled", "A_B") == 1
    assert "permission denied" in site.refused(1, "trigger", "A_B", environment=reader)
    daemon.stop()
    monitor.await_metric("freshet_master_dispatching", 0)
    monitor.await_log("no daemon is running")


def test_an_outage_is_told_from_a_first_start(site, sql):
    site.configure({})
    daemon = site.start_daemon()
    daemon.await_metric("freshet_master_dispatching", 1)
    assert daemon.metric(RECOVERED) == 0
    daemon.stop()
    sql("update freshet.daemons set last_tick = last_tick - interval '1 hour'")
    daemon = site.start_daemon()
    until(lambda: daemon.metric(RECOVERED), "the end of the outage")
