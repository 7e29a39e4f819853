"""The API, checked against its OpenAPI file."""

import base64
import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor

from openapi_spec_validator import validate

from harness.api import DESCRIPTION, Api
from harness.lake import sqlite
from harness.site import WAIT_FOR_GO
from harness.waiting import until


def test_every_route_answers_as_described(estate):
    api = estate.api
    validate(api.get("/openapi.json"))
    assert api.get("/status")["problems"] == []
    loads = api.all("/loads", limit=3)
    assert [(load["load"], load["freshness"]) for load in loads] == [
        ("B_Broken", "pending"),
        ("A_Shop", "fresh"),
        ("A_Vault", "fresh"),
        ("B_Off", "disabled"),
    ]
    assert loads[-1]["disabled"]["note"] == "the cutover"
    for wanted in (
        {"tag": "daily"},
        {"owner": estate.hostile},
        {"q": "BROKEN"},
        {"domain": "B", "freshness": "pending"},
    ):
        assert [load["load"] for load in api.all("/loads", **wanted)] == ["B_Broken"]
    assert api.get("/loads/A_Shop")["downstreams"] == [{"load": "A_Vault", "freshness": "fresh"}]

    assert api.get("/loads/A_Vault/lineage")["links"] == [
        {"from": "A_Shop", "to": "A_Vault", "passes_data": True}
    ]

    runs = api.all("/runs", limit=1)
    assert runs == estate.runs()[::-1]
    (second, first) = api.all("/runs", load="B_Broken")
    assert api.get(f"/runs/{first['id']}/log")["text"].startswith(estate.hostile + "\n")
    lanes = {lane["load"]: lane for lane in api.all("/timeline", limit=2)}
    assert sorted(run[2:] for run in lanes["B_Broken"]["runs"]) == [
        ["failed", first["id"]],
        ["failed", second["id"]],
    ]
    assert [len(lanes[name]["forecast"]) for name in sorted(lanes)] == [1, 1, 0, 0]
    pool = api.get("/pools")["pools"][1]
    assert (pool["pool"], max(pool["running"][:289]), len(pool["running"])) == ("lake", 1, 576)

    estate.ok("pause", "A_Shop", "--reason", "an upgrade")
    until(lambda: not any(lane["forecast"] for lane in api.all("/timeline")), "a forecast with the pause")
    assert max(api.get("/pools")["pools"][1]["running"][290:]) == 0

    sqlite(estate.config / "shop.db", "alter table t add phone text default 'private value'")
    estate.ok("run", "A_Shop")
    table = api.get("/tables/staging_shop.t")
    assert (table["tags"], table["owner"], table["feeds"]) == (
        ["pii"],
        "shop",
        ["raw_vault.hub_a", "raw_vault.sat_a"],
    )
    assert [(change["column"], change["after"]) for change in table["schema_changes"]] == [
        ("phone", "VARCHAR")
    ]
    assert [step["source"] for step in api.get("/tables/raw_vault.sat_a")["lineage"]] == [
        "staging_shop.t",
        "sqlite t",
    ]
    assert "private value" not in json.dumps([table, api.all("/tables", limit=2)])

    assert {line["load"]: line["retries"] for line in api.all("/report", limit=1)} == {
        "A_Shop": 0,
        "A_Vault": 0,
        "B_Broken": 1,
    }
    cells = list(csv.DictReader(io.StringIO(api.daemon.get("/api/v1/report?format=csv")[1])))
    assert [row["owner"] for row in cells if row["load"] == "B_Broken"] == ["'" + estate.hostile]
    assert r"\<img src=x onerror=alert(1)\> " in estate.ok("report", "--format", "markdown")
    assert api.routes_met == {route for route, methods in DESCRIPTION["paths"].items() if "get" in methods}


def test_an_error_reply_gives_its_cause(site):
    site.configure({"Sales_Orders": "true"})
    api = Api(site.start_daemon())
    for path, parameters, status, cause in [
        ("/loads/Sales_Order", {}, 404, "did you mean Sales_Orders?"),
        ("/loads/%ff%00..", {}, 404, "load"),
        ("/loads/Sales_Order/lineage", {}, 404, "did you mean Sales_Orders?"),
        ("/loads/Sales_Orders/lineage", {"limit": 0}, 400, "from 1 to 1000"),
        ("/runs", {"load": "Nobody"}, 404, "Nobody"),
        ("/runs/7/log", {}, 404, "there is no run 7"),
        ("/tables/a.b", {}, 404, "the lake has no table 'a.b'"),
        ("/nothing", {}, 404, "openapi.json lists them"),
        ("/runs/x/log", {}, 400, "the run is 'x'"),
        ("/loads", {"limit": 1001}, 400, "from 1 to 1000"),
        ("/loads", {"freshness": "old"}, 400, "give one of stale, at_risk"),
        ("/loads", {"domian": "A"}, 400, "there is no parameter 'domian'"),
        ("/runs", {"cursor": "1; drop"}, 400, "cursor is '1; drop'"),
        ("/report", {"from": "yesterday"}, 400, "from is 'yesterday'"),
        ("/report", {"from": "2027-02-01", "to": "2027-01-01"}, 400, "from must be before to"),
    ]:
        found, reply = api.call(path, **parameters)
        assert (found, cause in reply["error"]) == (status, True), reply


def test_a_log_is_followed_in_whole_characters(site):
    site.configure({"A_B": f"seq 1 30000; printf '\\303'; {WAIT_FOR_GO}; printf '\\261'"})
    api = Api(site.start_daemon())
    site.ok("trigger", "A_B")
    end = until(
        lambda: (piece := api.call("/runs/1/log")[1]).get("size", 0) > 168_894 and piece, "the output"
    )
    assert (end["running"], end["offset"] > 0, end["text"][-7:]) == (True, True, "\n30000\n")
    assert int(end["text"].split()[0]) + 1 == int(end["text"].split()[1])
    site.release()
    site.await_runs("succeeded")
    assert api.get("/runs/1/log", offset=end["next_offset"])["text"] == "ñ"


def test_a_request_that_waits_for_the_database_does_not_delay_other_routes(site, proxy):
    site.configure({"A_B": "true"})
    daemon = site.start_daemon(environment=proxy.environment)
    proxy.freeze_at("freshet.spells", deliver=False)
    with ThreadPoolExecutor() as pool:
        report = pool.submit(daemon.get, "/api/v1/report")
        assert proxy.tripped.wait(30)
        assert [daemon.get(route)[0] for route in ("/metrics", "/api/v1/status", "/")] == [200] * 3
        assert not report.done()
        proxy.restore()
        assert report.result()[0] == 200


def test_the_token_and_the_host_header_protect_the_page_and_the_api(site):
    site.configure({})
    (site.folder / "token").write_text("t0ken:t0ken")
    daemon = site.start_daemon("--token-file", "token", "--allow-hosts", "proxy.example.org, other")
    basic = {"Authorization": "Basic " + base64.b64encode(b"anyone:t0ken:t0ken").decode()}
    for route in ("/", "/app.js", "/api/v1/loads", "/api/v1/runs"):
        assert (daemon.get(route, Authorization="")[0], daemon.get(route, **basic)[0]) == (401, 200)
        hosts = ("localhost:1", "[::1]", "Proxy.example.org", "evil.example.org", "127.0.0.1.example.org:80")
        assert [daemon.get(route, Host=host, **basic)[0] for host in hosts] == [200, 200, 200, 403, 403]
    assert daemon.get("/metrics", Host="scraped.example.org")[0] == 200


def test_a_run_that_was_late_while_its_pool_had_room_does_not_count_as_waiting(site, sql):
    site.configure({"A_One": "true", "A_Two": "true"}, pools={"erp": 1}, defaults={"pools": ["erp"]})
    site.ok("run", "A_One")
    site.ok("run", "A_Two")
    # Both were due five hours ago. No daemon ran for an hour, and then they took turns.
    sql("""
        update freshet.runs
        set origin = 'schedule', slot = now() - interval '5h',
            started_at = now() - interval '4h' + (id - 1) * interval '30min',
            finished_at = now() - interval '4h' + id * interval '30min'""")

    waiting = Api(site.start_daemon()).get("/pools")["pools"][1]["waiting"]

    assert (max(waiting), sum(waiting)) in [(1, 6), (1, 7)]  # Half an hour, in steps of five minutes.
