"""dbt-duckdb with the profile that freshet writes."""

import json
import os
import signal

import yaml

from harness.api import Api
from harness.dbt import Project
from harness.lake import ago, data_as_of, sqlite
from harness.processes import family_of
from harness.standards import by_name
from harness.waiting import until

SOURCES = [{"name": "shop", "schema": "staging_shop", "tables": [{"name": "orders"}, {"name": "parcels"}]}]
ORDERS = "{{ source('shop', 'orders') }}"
RETRY_NOW = (
    "update freshet.queue set not_before = now(); update freshet.loads set changed = freshet.next_change()"
)
PARCELS = "{{ source('shop', 'parcels') }}"


class Shop:
    """The lake load A_Shop, whose two tables are each as old as their newest row, and A_Marts after it."""

    def __init__(self, project, more_loads=None, **settings):
        self.site = project.site
        self.file = self.site.folder / "shop.db"
        entities = []
        for table in ("orders", "parcels"):
            sqlite(self.file, f"create table {table} (id integer, changed timestamp)")
            entities.append({"name": table, "data_as_of": {"column": "changed"}, "timezone": "UTC"})
        loads = {
            "A_Shop": {"connection": {"type": "sqlite", "path": str(self.file)}, "entities": entities},
            "A_Marts": project.load_file() | {"owner": "marts@example.org"},
        }
        after = {"A_Marts": {"schedule": None, "after": "A_Shop"}}
        self.site.configure(loads | (more_loads or {}), loads=after, **settings)

    def lands(self, **rows):
        for table, (key, changed) in rows.items():
            sqlite(self.file, f"insert into {table} values ({key}, '{changed:%F %T}')")
        self.site.ok("run", "A_Shop")


def rows(site, query):
    return [tuple(row.values()) for row in json.loads(site.ok("lake", "sql", query, "--json"))]


def test_each_model_is_in_the_catalog_with_the_age_of_the_sources_that_it_reads(project, site):
    old, new = ago(hours=9), ago(hours=1)
    Shop(project).lands(orders=(1, new), parcels=(1, old))
    project.settings({"on-run-end": "create table if not exists {{ target.schema }}.audit as select 1 as n"})
    project.write("seeds/regions.csv", "id,region\n1,north\n")
    project.models(
        recent="{{ config(materialized='ephemeral') }} select id from " + ORDERS,
        sales="select id, region from {{ ref('recent') }} join {{ ref('regions') }} using (id)",
        deliveries="{{ config(materialized='view') }} select id from " + PARCELS,
        overview="select id from {{ ref('sales') }} join {{ ref('deliveries') }} using (id)",
        without_source="select id from staging_shop.parcels",
        hidden_source="select id from staging_shop.{{ var('table', 'orders') }}",
        calendar="{{ config(meta={'freshet': {'data': false}}) }} from range(3)",
        rates="select 1 as id from {{ source('other', 'rates') }}",
        countries="select id from {{ ref('sales') }}, {{ source('other', 'countries') }} limit 1",
    )
    other = {"name": "other", "database": "system", "schema": "information_schema"}
    other["tables"] = [
        {"name": "rates", "identifier": "schemata"},
        {"name": "countries", "identifier": "tables", "config": {"meta": {"freshet": {"data": False}}}},
    ]
    column = {"name": "id", "description": "The order", "tags": ["pii"], "data_tests": ["unique"]}
    project.describe(
        sources=[*SOURCES, other], models=[{"name": "sales", "description": "Sold", "columns": [column]}]
    )

    site.ok("run", "A_Marts")

    assert rows(site, "from marts.sales") == [(1, "north")]
    expected = {"sales": new, "countries": new, "deliveries": old, "overview": old, "without_source": old}
    assert {name: data_as_of(site, f"marts.{name}") for name in expected} == expected
    assert data_as_of(site, "marts.hidden_source") == old
    assert min(data_as_of(site, "marts.regions"), data_as_of(site, "marts.calendar")) > new
    assert rows(site, "from marts.audit") == [(1,)]
    assert [step["table"] for step in project.chain("overview")] == [
        "marts.overview",
        "marts.deliveries",
        "staging_shop.parcels",
    ]
    unknown = project.chain("A_Marts")
    assert [(step["table"], step["data_as_of"]) for step in unknown] == [("marts.rates", None)]
    assert "the source information_schema.schemata, which no load lands" in unknown[0]["reason"]
    assert site.ok("lake", "lineage", "overview").splitlines()[:3] == [
        "marts.overview",
        "  <- marts.deliveries (by A_Marts)",
        "       <- staging_shop.parcels (by A_Marts)",
    ]
    listed = {table["table"]: table for table in json.loads(site.ok("lake", "tables", "--json"))}
    assert (listed["marts.sales"]["load"], listed["marts.sales"]["orphaned"]) == ("A_Marts", False)

    # A model that has left the project no longer counts.
    (project.folder / "models/rates.sql").unlink()
    daemon = site.start_daemon()
    site.ok("trigger", "A_Marts")
    until(lambda: data_as_of(site, "A_Marts") == old, "the age of the models that are left")
    until(lambda: Api(daemon).get("/tables/marts.sales")["data_as_of"], "the page to know the model")
    sales = Api(daemon).get("/tables/marts.sales")
    assert (sales["description"], sales["owner"], sales["dbt_model"]) == ("Sold", "marts@example.org", True)
    assert [(one["name"], one["description"], one["tags"]) for one in sales["columns"]] == [
        ("id", "The order", ["pii"]),
        ("region", None, []),
    ]
    assert (sales["checks"][0]["name"], sales["checks"][0]["status"]) == ("unique_sales_id", "passed")
    assert sorted(sales["feeds"]) == ["marts.countries", "marts.overview"]
    assert {"table": "marts.sales", "load": "A_Marts", "source": "staging_shop.orders"} in sales["lineage"]
    names = [table["table"] for table in Api(daemon).get("/tables")["items"]]
    assert (names.count("marts.sales"), names.count("marts.deliveries"), names.count("marts.rates")) == (
        1,
        1,
        1,
    )  # dbt drops no table.


def test_a_model_whose_test_fails_keeps_its_old_age_and_the_run_names_the_test(project, site):
    old, new = ago(hours=9), ago(hours=1)
    shop = Shop(project)
    shop.lands(orders=(1, old), parcels=(1, old))
    project.models(sales="from " + ORDERS, totals="from {{ ref('sales') }}", deliveries="from " + PARCELS)
    project.describe(
        sources=SOURCES, models=[{"name": "sales", "columns": [{"name": "id", "data_tests": ["unique"]}]}]
    )
    site.ok("run", "A_Marts")
    shop.lands(orders=(1, new), parcels=(2, new))

    assert project.fails() == (65, "the test unique_sales_id failed; dbt skipped 1 model")

    ages = {name: data_as_of(site, name) for name in ("sales", "totals", "deliveries", "A_Marts")}
    assert ages == {"sales": old, "totals": old, "deliveries": new, "A_Marts": old}
    assert project.chain("sales")[-1]["reason"] == "its newer data has failed a test"
    refusal = site.refused(1, "lake", "accept", "A_Marts", "marts.sales", "--reason", "it is fine")
    assert "severity: warn" in refusal


def test_a_retry_builds_only_what_failed_or_was_skipped(project, site, sql):
    old = ago(hours=9)
    shop = Shop(project, backoff=3600)
    shop.lands(orders=(1, old), parcels=(1, old))
    late = site.folder / "late.csv"
    project.models(sales="from " + ORDERS, totals="from {{ ref('late') }}")
    project.write("models/a folder/late.sql", "from {{ ref('sales') }}, read_csv('" + str(late) + "')")
    project.write("models/a folder/late/namesake.sql", "from " + PARCELS)
    project.describe(
        sources=SOURCES, models=[{"name": "totals", "columns": [{"name": "id", "data_tests": ["unique"]}]}]
    )
    daemon = site.start_daemon()
    site.ok("trigger", "A_Marts")
    until(lambda: site.statuses("A_Marts") == ["failed"], daemon.log, seconds=90)
    assert project.last_run()["reason"] == "the model late failed; dbt skipped 1 model"
    assert data_as_of(site, "totals") is None

    late.write_text("rate\n2\n")
    sql(RETRY_NOW)
    until(lambda: site.statuses("A_Marts") == ["failed", "succeeded"], daemon.log, seconds=90)

    assert project.last_run()["attempt"] == 2
    results = json.loads((site.state / "dbt/A_Marts/target/run_results.json").read_text())["results"]
    assert sorted(result["unique_id"].split(".")[2] for result in results) == [
        "late",
        "totals",
        "unique_totals_id",
    ]
    assert {data_as_of(site, name) for name in ("sales", "late", "totals", "namesake", "A_Marts")} == {old}


def test_a_retry_builds_everything_if_the_project_has_changed(project, site, sql):
    site.configure({"A_Marts": project.load_file() | {"data_as_of": "run"}}, backoff=3600)
    project.models(sales="select 'private value' as id", totals="select id::int from {{ ref('sales') }}")
    daemon = site.start_daemon()
    site.ok("trigger", "A_Marts")
    until(lambda: site.statuses() == ["failed"], daemon.log, seconds=90)
    kept = [
        *(site.state / "dbt/A_Marts").rglob("*.log"),
        *(site.state / "dbt/A_Marts").rglob("run_results.json"),
    ]
    assert (kept, "private value" in project.last_run()["reason"]) == ([], False)

    project.models(sales="select '7' as id")
    sql(RETRY_NOW)
    until(lambda: site.statuses() == ["failed", "succeeded"], daemon.log, seconds=90)

    assert rows(site, "from marts.totals") == [(7,)]


def test_a_compile_error_is_not_retried_and_is_the_reason(project, site):
    site.configure({"A_Marts": project.load_file()})
    project.models(sales="from {{ ref('no_such_model') }}")
    code, reason = project.fails()
    assert code == 78
    assert "dbt stopped: Compilation Error" in reason
    assert "'no_such_model' which was not found" in reason

    site.environment["TOKEN"] = "hunter2-and-more"
    site.configure({"A_Marts": project.load_file() | {"env": {"TOKEN": "${env:TOKEN}"}}})
    project.models(sales="{% if execute %}{{ exceptions.raise_compiler_error(env_var('TOKEN')) }}{% endif %}")
    code, reason = project.fails()
    assert (code, reason.split(";")[0]) == (78, "the model sales did not compile")
    assert "hunter2" not in reason + project.output


def test_a_selection_of_nothing_is_no_success(project, site):
    site.configure({"A_Marts": project.load_file(select="tag:dialy")})
    project.models(sales="select 1 as id")
    assert project.fails() == (78, "dbt build found nothing to do for select: 'tag:dialy'")


def test_no_model_becomes_younger_if_dbt_is_killed_halfway(private_site):
    site, project = private_site, Project(private_site)
    old = ago(hours=9)
    shop = Shop(project)
    shop.lands(orders=(1, old), parcels=(1, old))
    project.describe(sources=SOURCES)
    project.models(sales="from " + ORDERS)
    site.ok("run", "A_Marts")
    shop.lands(orders=(2, ago(hours=1)))
    project.models(
        endless="select count(*) from {{ ref('sales') }}, range(1000000000000) as r where hash(range) = id"
    )

    run = site.spawn("run", "A_Marts")
    until(lambda: len(rows(site, "from marts.sales")) == 2, "the first model", seconds=90)
    (supervisor,) = site.supervisors()
    for pid in set(family_of(supervisor)) - {supervisor}:
        os.kill(pid, signal.SIGKILL)
    run.communicate(timeout=60)

    reason = project.last_run()["reason"]
    assert reason == "dbt ended before it had finished: killed by SIGKILL; no model counts as built"
    assert data_as_of(site, "marts.sales") == data_as_of(site, "A_Marts") == old


def test_events_and_the_contract_describe_each_model(project, site, receiver):
    Shop(project).lands(orders=(1, ago(hours=1)), parcels=(1, ago(hours=1)))
    project.models(sales="from " + ORDERS, totals="{{ config(materialized='view') }} from {{ ref('sales') }}")
    column = {"name": "id", "description": "The order", "data_tests": ["unique"]}
    project.describe(sources=SOURCES, models=[{"name": "totals", "description": "Sold", "columns": [column]}])
    site.ok("run", "A_Marts")

    event = receiver.await_events(4)[3]
    assert list(by_name(event["inputs"])) == ["lake.staging_shop.orders"]
    sales, totals = (
        by_name(event["outputs"])[f"lake.marts.{name}"]["facets"] for name in ("sales", "totals")
    )
    assert {"name": "id", "type": "bigint"} in sales["schema"]["fields"]
    assert totals["schema"]["fields"] == [{"name": "id", "description": "The order"}]
    assert list(by_name(totals["lineage"]["inputs"])) == ["lake.marts.sales"]
    assert [test["success"] for test in totals["dataQualityAssertions"]["assertions"]] == [True]
    table = by_name(yaml.safe_load(site.ok("export", "odcs", "A_Marts"))["schema"])["marts.totals"]
    assert (table["description"], list(by_name(table["quality"]))) == ("Sold", ["unique_totals_id"])
    assert "marts" not in by_name(yaml.safe_load(site.ok("export", "dbt-sources"))["sources"])
