"""OpenLineage events: what they hold, and that no receiver can hold up a load."""

import json
import os
import re
import signal
import threading

import pytest

from harness.lake import sqlite
from harness.postgres import PASSWORD
from harness.site import WAIT_FOR_GO
from harness.standards import AWKWARD, by_name, run_webshop, webshop
from harness.waiting import until

KEY = "key-of-the-catalog"


def dropped(daemon):
    pattern = r'^freshet_openlineage_events_dropped_total{reason="(\w+)"} (\d+)'
    return {why: int(count) for why, count in re.findall(pattern, daemon.get("/metrics")[1], re.MULTILINE)}


def test_events_have_tables_schemas_counts_and_checks_but_no_values(site, postgres, receiver):
    shop = webshop(site, postgres)
    run_webshop(site)
    start, landed, _, built, _, mart = receiver.await_events(6)
    assert (start["eventType"], landed["eventType"]) == ("START", "COMPLETE")
    assert start["run"]["runId"] == landed["run"]["runId"] != built["run"]["runId"]
    assert list(by_name(start["outputs"])) == ["lake.staging_shop.customers", "lake.staging_shop.orders"]
    assert [output["outputFacets"] for output in start["outputs"]] == [{}, {}]

    server = f"postgres://127.0.0.1:{postgres.port}"
    source = by_name(landed["inputs"])[f"{shop.database}.public.orders"]
    assert (source["namespace"], source["inputFacets"]["inputStatistics"]["rowCount"]) == (server, 3)
    customers, orders = landed["outputs"]
    assert customers["facets"]["documentation"]["description"] == AWKWARD
    assert customers["facets"]["schema"]["fields"][0] == {"name": "id", "type": "bigint"}
    assert (orders["namespace"], orders["outputFacets"]["outputStatistics"]["rowCount"]) == (
        "ducklake://freshet",
        3,
    )
    assert [entry["name"] for entry in orders["facets"]["lineage"]["inputs"]] == [source["name"]]
    checks = orders["facets"]["dataQualityAssertions"]["assertions"]
    assert [check["params"] for check in checks if not check["success"]] == [
        {"outcome": "warned", "failedRows": 1}
    ]

    assert list(by_name(built["inputs"])) == ["lake.staging_shop.orders"]
    assert built["outputs"][0]["outputFacets"]["outputStatistics"]["rowCount"] == 3
    assert list(by_name(mart["inputs"])) == ["lake.raw_vault.hub_order", "lake.raw_vault.sat_order"]
    reported, declared = mart["outputs"]
    assert (reported["name"], reported["outputFacets"]["outputStatistics"]["rowCount"]) == (
        "A_Mart/dw.totals",
        12,
    )
    assert (declared["namespace"], declared["name"]) == (server, f"{shop.database}.public.mart")
    assert declared["facets"]["dataQualityAssertions"]["assertions"][0]["success"]

    shop.sql(
        "insert into customers values (3, 'cy@example.org', 'Ana Lopez')",
        "insert into orders values (424242, 1, 'paid', 5, 1), (424242, 1, 'paid', 6, 1)",
    )
    assert "424242" in shop.fails(65)
    failed = receiver.await_events(8)[-1]
    assert failed["eventType"] == "FAIL"
    assert (
        "exit code 65; these tables failed: customers" in failed["run"]["facets"]["errorMessage"]["message"]
    )
    assert failed["outputs"][0]["outputFacets"] == {}
    assert failed["outputs"][0]["facets"]["dataQualityAssertions"]["assertions"][0]["severity"] == "error"
    # The reason is left out whole, so not even the key of the row is there.
    assert not re.search(rf"\b424242\b|Ana Lopez|ana@example|{PASSWORD}", json.dumps(receiver.accepted))


def test_a_load_that_only_measures_has_inputs_and_a_lost_run_fails(site, receiver):
    sqlite(site.config / "dw.db", "create table orders as select 1 as id")
    tables = [{"name": "orders", "checks": [{"not_null": ["id"]}]}]
    watch = {"outputs": {"connection": {"type": "sqlite", "path": "dw.db"}, "tables": tables}}
    site.configure({"A_Watch": watch, "A_Long": WAIT_FOR_GO}, retries=0)
    site.start_daemon()
    site.ok("run", "A_Watch")
    site.ok("mark", "A_Watch", "--succeeded", "--reason", "It has no event")
    site.ok("trigger", "A_Long")
    site.await_lines("started")
    os.kill(site.supervisors()[0], signal.SIGKILL)

    _, measured, _, lost = receiver.await_events(4)
    assert receiver.summary() == ["A_Watch START", "A_Watch COMPLETE", "A_Long START", "A_Long FAIL"]
    assert (measured["outputs"], measured["inputs"][0]["name"]) == ([], "A_Watch/orders")
    assert measured["inputs"][0]["inputFacets"]["dataQualityAssertions"]["assertions"][0]["success"]
    assert "ended as lost" in lost["run"]["facets"]["errorMessage"]["message"]


def test_two_daemons_send_each_event_once_and_in_order(site, receiver):
    names = [f"A_Load{number}" for number in range(8)]
    site.configure(dict.fromkeys(names, "true") | {"B_Bad": "exit 65", "B_Long": WAIT_FOR_GO})
    site.environment |= {"FRESHET_OPENLINEAGE_API_KEY": KEY, "FRESHET_OPENLINEAGE_NAMESPACE": "prod"}
    daemon, _ = site.start_daemon(), site.start_daemon()
    for load in [*names, "B_Bad", "B_Long"]:
        site.ok("trigger", load)
    site.await_lines("started")
    site.ok("cancel", "B_Long")

    daemon.await_metric("freshet_openlineage_events_sent_total", 20)
    for load, end in (dict.fromkeys(names, "COMPLETE") | {"B_Bad": "FAIL", "B_Long": "ABORT"}).items():
        assert [line.split()[1] for line in receiver.summary() if line.split()[0] == load] == ["START", end]
    assert {event["job"]["namespace"] for event in receiver.accepted} == {"prod"}
    assert {(path, headers["Authorization"]) for path, headers in receiver.requests} == {
        ("/api/v1/openlineage/lineage", f"Bearer {KEY}")
    }


def test_runs_and_the_shutdown_go_on_while_the_receiver_does_not_answer(site, receiver, sql):
    may_answer = threading.Event()
    receiver.answer = lambda event: may_answer.wait(60) and 200
    site.configure({"A_Long": WAIT_FOR_GO, "A_Short": "true"})
    daemon = site.start_daemon()
    site.ok("trigger", "A_Long")
    until(lambda: receiver.requests, "the first request")
    site.ok("run", "A_Short")
    daemon.stop()
    site.release()
    site.await_runs("succeeded", "succeeded")
    assert sql("select count(*) from freshet.openlineage_events") == [(4,)]

    may_answer.set()
    site.start_daemon().await_metric("freshet_openlineage_events_sent_total", 4)
    # If the first request has timed out, its event arrives twice.
    arrived = list(dict.fromkeys(receiver.summary()))
    assert arrived == ["A_Long START", "A_Short START", "A_Short COMPLETE", "A_Long COMPLETE"]


def test_events_wait_through_an_outage_and_a_restart_and_a_full_queue_drops_the_oldest(site, receiver, sql):
    receiver.answer = lambda event: 401
    site.environment["FRESHET_OPENLINEAGE_API_KEY"] = KEY
    site.configure({"A_First": "true", "A_Second": "true"})
    first = site.start_daemon()
    site.ok("trigger", "A_First")
    first.await_log("OpenLineage events wait in the queue, and loads carry on: the reply was 401")
    first.await_metric("freshet_openlineage_events_queued", 2)
    first.stop()

    # As if 9,997 more events had been queued. The first of the next run then fills the queue.
    sql("alter table freshet.openlineage_events alter id restart with 10000")
    assert "the reply was 401" in site.call("run", "A_Second").stderr
    receiver.answer = lambda event: 200
    second = site.start_daemon()
    second.await_metric("freshet_openlineage_events_sent_total", 3)
    assert receiver.summary() == ["A_First COMPLETE", "A_Second START", "A_Second COMPLETE"]
    assert dropped(second) == {"queue_full": 1, "refused": 0}
    assert KEY not in first.log() + second.log()


def test_an_event_that_the_receiver_never_takes_does_not_hold_up_the_others(site, receiver, sql):
    statuses = {"A_Refused": 422, "A_Breaks": 500, "A_Good": 200}
    receiver.answer = lambda event: statuses[event["job"]["name"]] if event["eventType"] == "START" else 200
    site.configure(dict.fromkeys(statuses, "true"))
    daemon = site.start_daemon()
    site.ok("run", "A_Refused")
    daemon.await_log("dropped 1 OpenLineage event; the last was START of run 1: the reply was 422")
    site.ok("run", "A_Breaks")
    site.ok("run", "A_Good")
    # This skips the waits before the last of the ten tries.
    skip = "update freshet.openlineage_events set server_errors = 9 where server_errors > 0 returning id"
    until(lambda: sql(skip), "the first 500")

    daemon.await_metric("freshet_openlineage_events_sent_total", 4)
    assert receiver.summary() == [
        "A_Refused COMPLETE",
        "A_Breaks COMPLETE",
        "A_Good START",
        "A_Good COMPLETE",
    ]
    assert dropped(daemon) == {"queue_full": 0, "refused": 2}


def test_nothing_is_queued_without_the_setting_or_once_it_is_gone(site, sql):
    site.configure({"A_Load": "true"})
    site.ok("run", "A_Load")
    queued = "select count(*) from freshet.openlineage_events"
    assert sql(queued) == [(0,)]

    sql("insert into freshet.openlineage (wanted_at) values (now() - interval '2 hours')")
    site.ok("run", "A_Load")
    assert sql(queued) == [(2,)]
    site.start_daemon()
    until(lambda: sql(queued) == [(0,)], "an empty queue")
    site.ok("run", "A_Load")
    assert sql(queued) == [(0,)]


def test_a_password_that_breaks_its_url_is_not_taken_for_an_address(site, receiver):
    # libpq takes "ana" for the host, and the start of the password for the port.
    site.environment["SHOP"] = "mysql://ana:4711/hunter2@127.0.0.1:1/shop"
    connection = {"type": "mysql", "dsn": "${env:SHOP}"}
    site.configure(
        {"A_Job": {"command": "exit 3", "outputs": {"connection": connection, "tables": [{"name": "t"}]}}}
    )
    site.refused(1, "run", "A_Job")
    output = receiver.await_events(2)[0]["outputs"][0]
    assert (output["namespace"], output["name"]) == ("freshet://freshet", "A_Job/t")


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"URL": "localhost/hunter2"}, "must be an http or https URL"),
        ({"URL": "https://ana:hunter2@localhost/"}, "must not hold a user or a password"),
        ({"URL": "http://catalog.invalid/", "API_KEY": "hunter2"}, "would be sent unencrypted"),
        ({"URL": "https://localhost/", "API_KEY": "hunter2\nHost: x"}, "with no spaces"),
        ({"URL": "https://localhost/", "NAMESPACE": "a/b"}, "--openlineage-namespace is 'a/b'"),
    ],
)
def test_a_bad_setting_is_refused_without_showing_a_secret(site, variables, message):
    environment = {f"FRESHET_OPENLINEAGE_{name}": value for name, value in variables.items()}
    output = site.refused(2, "daemon", "--listen", "127.0.0.1:0", environment=environment)
    assert message in output
    assert "hunter2" not in output
