"""What Prometheus sees."""

import contextlib
import json
import math
import subprocess

from harness.daemon import http_get
from harness.postgres import free_port
from harness.site import minutes, parse
from harness.waiting import until

LAST_SUCCESS = "freshet_load_last_success_timestamp_seconds"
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


def test_prometheus_sees_a_broken_promise_by_its_deadline_alone(site, tmp_path):
    site.schedule_soon(
        {"Sales_Late": "exit 65", "Sales_Fine": "true"}, defaults={"freshness": {"grace_minutes": minutes(1)}}
    )
    daemon = site.start_daemon()
    site.await_runs("succeeded", load="Sales_Fine")
    scrape = {
        "job_name": "freshet",
        "scrape_interval": "1s",
        "static_configs": [{"targets": [daemon.url[7:]]}],
    }
    (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": [scrape]}))
    address = f"127.0.0.1:{free_port()}"

    def overdue():
        with contextlib.suppress(OSError):
            status, body = http_get(f"http://{address}/api/v1/query?query={DEADLINE}<time()")
            return status == 200 and json.loads(body)["data"]["result"]

    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
    with subprocess.Popen(["prometheus", *flags], cwd=tmp_path) as prometheus:
        try:
            (series,) = until(overdue, "Prometheus to scrape")
        finally:
            prometheus.kill()
    assert (series["metric"]["load"], series["metric"]["domain"]) == ("Sales_Late", "Sales")


def test_a_taken_port_is_a_clear_refusal(site):
    site.configure({})
    taken = site.start_daemon().url[7:]
    assert f"cannot listen on {taken}: Address already in use" in site.refused(1, "daemon", "--listen", taken)
