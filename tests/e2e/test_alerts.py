"""From a broken promise to the right person's pager, by the files in config/prometheus and config/grafana."""

import json
import re
import subprocess

import pytest
import yaml

from harness.docs import page
from harness.prometheus import SHIPPED, Alerting
from harness.site import REPOSITORY, minutes
from harness.waiting import until

NO_GRACE = {"defaults": {"freshness": {"grace_minutes": minutes(1)}}}


@pytest.fixture
def watch(tmp_path):
    """Starts Prometheus and Alertmanager on these daemons and monitors."""
    started = []
    yield lambda *targets: started.append(Alerting(tmp_path, targets)) or started[0]
    for alerting in started:
        alerting.close()


def test_a_dead_daemon_is_one_page_through_the_separate_monitor(site, watch):
    site.configure({"A_B": "true"})
    daemon = site.start_daemon()
    alerting = watch(daemon, site.start_monitor())
    until(lambda: len(alerting.query("freshet_master_dispatching == 1")) == 2, "both to be scraped")
    daemon.kill()
    (paged,) = alerting.await_sent("FreshetMasterDown")
    assert paged["receiver"] == "operations-page"

    site.schedule_soon({f"A_{number}": "true" for number in range(350)}, **NO_GRACE)
    until(lambda: len(alerting.suppressed("FreshetLoadStale")) == 350, "350 pages to be held back", 90)
    assert alerting.sent() == [paged]
    site.start_daemon()
    alerting.await_sent("FreshetMasterDown", "resolved")


def test_a_failing_load_pages_its_owner_once_and_a_success_resolves_it(site, watch):
    failing = {"command": "test -e mended", "owner": "sales-data@example.org"}
    off = {"enabled": False, "disable_reason": "Waiting for the cutover to be signed off"}
    commands = {"Sales_Late": failing, "Sales_Off": "false", "Sales_Paused": "false"}
    site.schedule_soon(commands, loads={"Sales_Off": off}, retries=0, **NO_GRACE)
    site.ok("pause", "Sales_Paused", "--reason", "An upgrade")
    alerting = watch(site.start_daemon(), site.start_daemon(), site.start_monitor())

    (paged,) = alerting.await_sent("FreshetLoadStale")
    assert (paged["receiver"], paged["labels"]["load"]) == ("sales-page", "Sales_Late")
    assert paged["annotations"]["runbook_url"].endswith("/docs/runbooks/load-stale.md")
    site.release("mended")
    site.ok("trigger", "Sales_Late")
    alerting.await_sent("FreshetLoadStale", "resolved")
    assert {alert["labels"]["load"] for alert in alerting.sent()} == {"Sales_Late"}


def test_every_query_of_the_dashboard_finds_data(site, watch):
    site.schedule_soon({"A_B": "true"}, pools={"gateway": 2})
    alerting = watch(site.start_daemon(), site.start_monitor())
    dashboard = json.loads((REPOSITORY / "config/grafana/dashboard.json").read_text())
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    assert len(queries) > 10
    for query in queries:
        for_all = re.sub(r"\$(installation|domain)", ".*", query)
        until(lambda for_all=for_all: alerting.query(for_all), query)


def test_the_rules_pass_their_own_tests():
    subprocess.run(["promtool", "test", "rules", SHIPPED / "rules_test.yml"], check=True)


def test_every_alert_is_tested_and_links_to_its_runbook():
    rules = yaml.safe_load((SHIPPED / "rules.yml").read_text())["groups"][0]["rules"]
    for rule in (rule for rule in rules if "alert" in rule):
        assert rule["alert"] in (SHIPPED / "rules_test.yml").read_text()
        assert rule["alert"] in page("monitoring.md")
        runbook = page(re.search(r"runbooks/\S+\.md", rule["annotations"]["runbook_url"])[0])
        assert runbook.startswith(f"# {rule['alert']}\n") or rule["labels"]["severity"] == "none"


@pytest.mark.parametrize(
    ("labels", "receiver"),
    [
        ("severity=critical", "operations-page"),
        ("severity=warning domain=Academic", "operations-ticket"),
        ("severity=critical domain=Finance", "finance-page"),
        ("severity=warning domain=Finance owner=sales-data@example.org", "sales-ticket"),
        ("severity=none", "nobody"),
    ],
)
def test_alerts_are_routed_by_owner_then_domain(labels, receiver):
    command = ["amtool", "config", "routes", "test", f"--config.file={SHIPPED}/alertmanager.yml"]
    assert subprocess.check_output(command + labels.split(), text=True).strip() == receiver
