"""A wrong password, a source that is down, and a missing grant: what a run, `doctor` and `explain` say."""

import json

import pytest

from harness.lake import on
from harness.ports import reserve_port
from harness.postgres import PASSWORD, Postgres, url

ENTITIES = [{"name": name, "table": "t"} for name in ("a", "b", "c")]


@pytest.fixture
def source(shop):
    shop.sql("create table t (id int)", "insert into t values (1)")
    shop.lands(*ENTITIES)
    return shop


@pytest.fixture
def refused_logins(shop, postgres):
    """Counts the logins that the source refuses from now on."""

    def total():
        if shop.kind == "mysql":
            return int(shop.sql("show global status like 'Access_denied_errors'")[0][1])
        return (postgres.folder / "log").read_text().count("password authentication failed")

    before = total()
    return lambda: total() - before


def spoil_password(shop):
    shop.site.environment["SHOP"] = shop.site.environment["SHOP"].replace("s3cret", "hunter2")


def take_down(shop, request):
    port = request.getfixturevalue("mariadb" if shop.kind == "mysql" else "postgres").port
    shop.site.environment["SHOP"] = shop.site.environment["SHOP"].replace(str(port), str(reserve_port()), 1)


def source_findings(site, code, *flags):
    result = site.call("doctor", "--json", *flags)
    assert result.returncode == code, result
    assert "hunter2" not in result.stdout + result.stderr
    assert "s3cret" not in result.stdout + result.stderr
    return [found for found in json.loads(result.stdout) if found["check"] == "sources"]


def remedies(site, load="A_Shop"):
    site.ok("reload")
    listed = json.loads(site.ok("explain", load, "--json"))["remedies"]
    return {remedy["command"]: remedy["purpose"] for remedy in listed}


@on("postgres", "mysql", "odbc")
def test_a_wrong_password_is_sent_once_and_not_retried(source, refused_logins, sql):
    site = source.site
    spoil_password(source)
    site.start_daemon()
    site.ok("trigger", "A_Shop")
    [run] = site.await_runs("failed")
    assert run["exit_code"] == 78
    assert sql("select count(*) from freshet.queue") == [(0,)]
    assert refused_logins() == 1
    log = site.ok("logs", "A_Shop")
    assert log.count("the source refused the login") == 1
    assert "not tried, because of that error: b, c" in log
    assert "hunter2" not in log + json.dumps(run)
    suggested = remedies(site)
    assert list(suggested)[-3:-1] == ["freshet doctor --sources", "freshet trigger A_Shop"]
    assert "only after you have fixed" in suggested["freshet trigger A_Shop"]


def test_a_wrong_password_is_recognised_in_the_language_of_the_server(source):
    german = Postgres(language="de")
    try:
        source.site.environment["SHOP"] = url(german.port, "postgres")
        spoil_password(source)
        output = source.fails(78)
    finally:
        german.destroy()
    assert "the source refused the login" in output
    assert "Passwort" in output
    assert "LOCATION" not in output


@on("postgres", "mysql", "odbc")
def test_a_source_that_is_down_is_retried_and_its_error_is_printed_once(source, request):
    site = source.site
    take_down(source, request)
    site.start_daemon()
    site.ok("trigger", "A_Shop")
    runs = site.await_runs("failed", "failed", "failed")
    assert all("cannot reach the source" in table["problem"] for run in runs for table in run["entities"])
    assert [len(run["entities"]) for run in runs] == [3, 3, 3]
    assert site.ok("logs", "A_Shop").count("cannot reach the source") == 1
    table = site.ok("runs")
    assert table.count("cannot reach the source") == 1
    assert "a, b, c: the same error as in run 3" in table
    headline, _, rest = site.ok("explain", "A_Shop").partition("\n")
    assert (headline.count("cannot reach the source"), rest.count("cannot reach the source")) == (1, 1)


def test_different_errors_of_one_run_are_all_printed(source):
    source.lands({"name": "gone"}, {"name": "t"}, {"name": "lost"})
    source.fails(78)
    table = source.site.ok("runs")
    assert [table.count(f'relation "{name}" does not exist') for name in ("gone", "lost")] == [1, 1]
    assert list(remedies(source.site))[-3:-1] == ["freshet validate", "freshet doctor --sources"]


def test_after_bad_data_explain_suggests_a_dry_run_before_a_trigger(source):
    source.sql("insert into t values (null)")
    source.lands({"name": "t", "write": "merge", "primary_key": "id"})
    source.fails(65)
    suggested = remedies(source.site)
    assert list(suggested)[-2:] == ["freshet run A_Shop --dry-run", "freshet trigger A_Shop"]
    assert "only after the data is fixed" in suggested["freshet trigger A_Shop"]


def test_doctor_groups_failed_loads_by_cause_and_logs_in_to_no_source(source, refused_logins):
    site = source.site
    healthy = site.environment["SHOP"]
    site.environment["DOWN"] = url(reserve_port(), "shop")
    load = {"connection": source.connection, "entities": [{"name": "t"}]}
    down = load | {"connection": {"type": "postgres", "dsn": "${env:DOWN}"}}
    site.configure({"A_Shop": load, "A_Till": load, "A_Down": down, "A_Command": "exit 78"})
    spoil_password(source)
    for name in ("A_Shop", "A_Till", "A_Down", "A_Command"):
        site.refused(1, "run", name)
    found = source_findings(site, 1)
    assert [finding["detail"] for finding in found] == [
        "the last run of 2 loads failed because the source refused the login: A_Shop, A_Till",
        "the last run of 1 load failed because the source could not be reached: A_Down",
    ]
    assert all("doctor --sources" in finding["remedy"] for finding in found)
    assert refused_logins() == 2
    site.environment |= {"SHOP": healthy, "DOWN": healthy}
    for name in ("A_Shop", "A_Till", "A_Down"):
        site.ok("run", name)
    assert source_findings(site, 0) == []


@on("postgres", "mysql", "odbc")
def test_doctor_logs_in_once_for_all_loads_of_a_source_and_tells_the_causes_apart(
    source, refused_logins, request
):
    site = source.site
    site.configure(
        {
            "A_Shop": {"connection": source.connection, "entities": ENTITIES},
            "A_Till": {"connection": source.connection, "entities": [{"name": "gone"}, {"name": "t"}]},
            "A_Job": {
                "command": "true",
                "outputs": {"connection": source.connection, "tables": [{"name": "t"}]},
            },
        }
    )
    site.ok("migrate")
    answers, missing = source_findings(site, 1, "--sources")
    assert answers["detail"] == f"the {source.kind} source of A_Job, A_Shop, A_Till answers"
    assert missing["detail"].startswith("A_Till: gone: its next run will fail: ")

    spoil_password(source)
    [refused] = source_findings(site, 1, "--sources")
    assert "A_Job, A_Shop, A_Till: the source refused the login" in refused["detail"]
    assert refused_logins() == 1

    take_down(source, request)
    [down] = source_findings(site, 1, "--sources")
    assert "cannot reach the source" in down["detail"]
    assert down["remedy"] != refused["remedy"]


def test_doctor_finds_a_missing_grant_but_needs_none_for_an_excluded_column(source):
    site = source.site
    role = f"etl_{source.database}"
    source.sql("alter table t add pay int", f"create role {role} login password '{PASSWORD}'")
    site.environment["SHOP"] = site.environment["SHOP"].replace("//freshet:", f"//{role}:")
    source.lands({"name": "t", "columns": {"pay": {"exclude": True}}})
    site.ok("migrate")
    assert "permission denied for table t" in source_findings(site, 1, "--sources")[-1]["detail"]
    source.sql(f"grant select (id) on t to {role}")
    assert [found["status"] for found in source_findings(site, 0, "--sources")] == ["ok"]


def test_doctor_finds_a_folder_of_files_that_is_gone(folder):
    folder.takes()
    folder.site.ok("migrate")
    assert [found["status"] for found in source_findings(folder.site, 0, "--sources")] == ["ok"]
    folder.folder.rmdir()
    assert "is not a folder" in source_findings(folder.site, 1, "--sources")[0]["detail"]


@on("sqlite")
def test_doctor_checks_a_source_while_the_control_database_is_down(source):
    source.site.environment["FRESHET_DATABASE"] = url(reserve_port(), "control")
    assert [found["status"] for found in source_findings(source.site, 1, "--sources")] == ["ok"]
