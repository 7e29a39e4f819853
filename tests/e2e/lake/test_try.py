"""`freshet try` runs a branch's loads into a scratch lake, and changes nothing live."""

import collections
import json
import os
import random
import signal
import subprocess

import psycopg

from harness.cdc import LOG, REPLICA, SLOT
from harness.lake import incremental, on
from harness.postgres import PASSWORD, url
from harness.search import places_with
from harness.trial import counts, tried
from harness.vault import STUDENTS, students, with_hub
from harness.waiting import until

ANA = "ana.ruiz@example.org"
KEYED = {"name": "t", "primary_key": "id"}


def checks(table):
    return {check["name"]: check["status"] for check in table["checks"]}


def as_reader(site, sql, postgres, database):
    site.ok("lake", "attach")
    sql(f"alter role freshet_reader password '{PASSWORD}'")
    return {"FRESHET_DATABASE": url(postgres.port, database).replace("//freshet:", "//freshet_reader:")}


def test_a_branch_is_tried_with_the_readers_role_beside_a_daemon_and_changes_nothing_live(
    vault, sql, postgres, database
):
    shop, site = vault.shop, vault.site
    shop.sql(
        "create table t (id int primary key, code text, v text, at int)",
        "insert into t select n, 'c' || n, 'v', n from generate_series(1, 9) as n",
    )
    replica, recent = (
        REPLICA | {"name": "replica", "table": "t"},
        incremental("merge", name="recent", table="t"),
    )
    vault.builds(STUDENTS, KEYED, replica, recent, LOG)
    site.start_daemon()
    site.ok("trigger", "A_Shop+", "--wait")
    shop.sql("update t set v = 'w' where id = 2")
    reader = as_reader(site, sql, postgres, database)

    def live_state():
        tables = ["ducklake.ducklake_snapshot", "ducklake.ducklake_table", "ducklake.ducklake_data_file"]
        tables += [
            f"freshet.{name}" for name in ("entities", "landings", "runs", "actions", "locks", "slots")
        ]
        return (
            [sql(f"select row::text from {table} as row order by 1") for table in tables],
            shop.sql(f"select slot_name, restart_lsn, confirmed_flush_lsn {SLOT}"),
            shop.sql("select * from pg_publication_tables order by 1"),
            {path: path.stat().st_mtime_ns for path in (site.state / "lake").rglob("*")},
        )

    before = live_state()
    branch = site.folder / "branch"
    subprocess.run(["cp", "-r", site.config, branch], check=True)
    site.config = branch
    filtered = KEYED | {"query": "select id::bigint, code, v, id * 2 as twice from t where id <> 5"}
    new_replica = REPLICA | {"name": "fresh", "table": "t"}
    model = with_hub(students(columns=["v"]), key="code")
    vault.builds(model, filtered, replica, recent | {"primary_key": "code"}, LOG, new_replica)
    report = tried(site, "A_Shop+", "--config", branch, environment=reader)

    assert live_state() == before
    assert [(column["name"], column["live_type"], column["type"]) for column in report["t"]["columns"]] == [
        ("id", "INTEGER", "BIGINT"),
        ("twice", None, "INTEGER"),
        ("at", "INTEGER", None),
    ]
    assert (report["t"]["removed"]["keys"], report["t"]["changed"]["keys"]) == (["id = 5"], ["id = 2"])
    assert (counts(report["t"]), report["t"]["changed_columns"]) == ((0, 1, 1), ["v"])
    assert counts(report["replica"]) == (0, 0, 1)
    assert report["recent"]["changed"]["keys"] == ["code = c2"]
    assert "a log of changes" in report["log"]["not_compared"][0]
    assert (report["fresh"]["rows"], report["fresh"]["live_rows"]) == (9, None)
    assert [column["name"] for column in report["hub_student"]["columns"]] == ["code", "id"]
    assert counts(report["sat_student"]) == (8, 9, 0)


def test_a_vault_and_a_check_read_the_live_tables_in_place(vault):
    shop, site = vault.shop, vault.site
    shop.sql(
        "create table t (id int, v text, at int)",
        "insert into t select n, 'a', n from generate_series(1, 20) as n",
        "create table orders as select * from (values (1, 3), (2, 4), (3, 99)) as rows (id, student)",
    )
    vault.builds(STUDENTS, incremental("merge", deletes="scan"))
    vault.land()
    vault.run()
    # The live table now has a file of deletes, and a landing that the live vault has not read.
    vault.land("update t set v = 'b', at = 30 where id = 7", "delete from t where id = 4")
    shop.sql("drop table t")

    report = tried(site, "A_Vault")
    assert (counts(report["hub_student"]), report["hub_student"]["removed"]["keys"]) == (
        (0, 1, 0),
        ["id = 4"],
    )
    assert (counts(report["sat_student"]), report["sat_student"]["changed_columns"]) == (
        (0, 1, 1),
        ["v", "at"],
    )
    assert not list((site.state / "try/lake").glob("staging_shop/**/*.parquet"))
    assert tried(site, "A_Vault", "--limit", 5)["hub_student"]["rows"] == 5

    parent = {"references": {"column": "student", "to": "A_Shop.t", "key": "id"}, "name": "parent"}
    query = {"sql": "from orders semi join staging_shop.t on t.id = student and t.at = 3", "name": "third"}
    orders = {"name": "orders", "primary_key": "id", "checks": [parent | {"on_fail": "warn"}, query]}
    site.write("B_Orders.yml", json.dumps({"connection": shop.connection, "entities": [orders]}))
    report = tried(site, "B_Orders", code=1)
    failed = {check["name"]: (check["status"], check["failed_rows"]) for check in report["orders"]["checks"]}
    assert (failed["parent"], failed["third"]) == (("warned", 2), ("blocked", 1))
    assert "lake accept" not in report["orders"]["problem"]

    # Maintenance there would delete the live lake's files.
    assert "is a scratch lake" in site.refused(
        1, "run", "A_Tidy", "--state-dir", site.state / "try", environment={"FRESHET_DATABASE": ""}
    )
    site.ok("lake", "check")


def test_the_counts_equal_those_of_an_independent_comparison(shop):
    generator = random.Random(20)
    shop.sql("create table live (n int, k int, v int)", "create table branch (like live)")

    def fill(table):
        rows = [
            (n, *(generator.choice([None, 1, 2, 3, 4]) for _ in "kv")) for n in range(8) for _ in range(20)
        ]
        rows = generator.sample(rows, 100)
        shop.sql(f"insert into {table} values " + ", ".join(map(str, rows)).replace("None", "null"))
        keys = [{"primary_key": "k"} if n % 2 else {} for n in range(8)]
        shop.lands(
            *(
                {"name": f"t{n}", "query": f"select k, v from {table} where n = {n}"} | keys[n]
                for n in range(8)
            )
        )
        return [collections.Counter(row[1:] for row in rows if row[0] == n) for n in range(8)]

    live = fill("live")
    shop.run()
    branch = fill("branch")
    report = tried(shop.site, "A_Shop")
    for n in range(8):
        added, removed = (
            collections.Counter(row[0] if n % 2 else row for row in rows.elements())
            for rows in (branch[n] - live[n], live[n] - branch[n])
        )
        expected = ((added - removed).total(), (removed - added).total(), (added & removed).total())
        assert counts(report[f"t{n}"]) == expected, n


def test_a_filter_that_loses_most_rows_is_blocked_as_it_would_be_live_and_its_followers_are_skipped(vault):
    vault.shop.sql("create table t as select n as id from generate_series(1, 1000) as n")
    vault.builds(STUDENTS, KEYED)
    vault.land()
    vault.builds(STUDENTS, KEYED | {"query": "select * from t where id < 4"})
    report = tried(vault.site, "A_Shop+", code=1)
    assert "would go from 1000 rows to 3" in report["t"]["problem"]
    assert (report["A_Vault"]["status"], report["A_Vault"]["reason"]) == (
        "skipped",
        "its upstream A_Shop has not succeeded",
    )


@on("postgres", "mysql", "sqlite", "odbc")
def test_a_limit_reads_only_that_many_rows_and_claims_nothing_about_the_rest(shop):
    values = ", ".join(f"({n}, 'a')" for n in range(5000))
    shop.sql("create table t (id int primary key, v varchar(9))", f"insert into t values {values}")
    shop.lands(
        KEYED | {"checks": [{"row_count": {"min": 100}, "name": "size"}, {"not_null": "v", "name": "v"}]}
    )
    shop.run()
    shop.sql("update t set v = 'b'")
    table = tried(shop.site, "A_Shop", "--limit", 10)["t"]
    assert (table["rows"], table["live_rows"], counts(table)) == (10, 5000, (0, None, 10))
    assert (checks(table)["size"], checks(table)["v"]) == ("skipped", "passed")


def test_no_report_or_log_shows_a_value_that_is_private_in_the_branch_or_in_the_live_lake(vault):
    shop, site = vault.shop, vault.site
    shop.sql("create table t (email text, v int)", f"insert into t values ('{ANA}', 1)")
    model = with_hub(key="email")
    plain = {
        "name": "t",
        "primary_key": "email",
        "checks": [{"range": {"column": "v", "max": 0}, "on_fail": "warn"}],
    }
    tagged = plain | {"columns": {"email": {"tags": ["pii"]}}}
    vault.builds(model, tagged)
    vault.land()
    vault.run()
    shop.sql("update t set v = 2", f"insert into t values ('new.{ANA}', 3)")
    for entity in (tagged, plain, plain | {"tags": ["pii"]}):
        vault.builds(model, entity)
        result = site.call("try", "A_Shop+")
        assert result.returncode == 0, result
        assert result.stdout.count("rows added") == 3
        assert "check warned" in result.stdout
        assert "ana.ruiz" not in result.stdout + result.stderr
    shop.sql(f"insert into t values ('{ANA.upper()}', 3)")
    output = site.refused(1, "try", "A_Shop+")
    assert "the error is hidden" in output
    assert "ana.ruiz" not in output.lower()


def test_hashes_and_erasures_need_the_live_key_and_an_erasure_removes_the_scratch_lake(shop, postgres):
    site = shop.site
    shop.sql("create table t (id int, email text, card text)")
    shop.sql(f"insert into t values (1, '{ANA}', 'a'), (2, 'bo@example.org', 'b')")
    shop.lands(KEYED | {"columns": {"card": {"mask": "hash"}}})
    shop.run()
    assert counts(tried(site, "A_Shop")["t"]) == (0, 0, 0)
    key = (site.state / "lake-key").rename(site.folder / "key")
    table = tried(site, "A_Shop")["t"]
    assert (counts(table), table["not_compared"]) == (
        (0, 0, 0),
        ["card, because its hashes need the live lake's key"],
    )

    site.environment["FRESHET_LAKE_KEY"] = key.read_text().strip()
    erase = [site.binary, "lake", "erase", "t", "--column", "email", "--reason", "request 17"]
    subprocess.run(erase, input=ANA, env=site.environment, text=True, check=True)
    assert places_with(ANA, site, postgres) == []
    assert counts(tried(site, "A_Shop")["t"]) == (0, 0, 0)
    del site.environment["FRESHET_LAKE_KEY"]
    assert "rows were erased from staging_shop.t" in site.refused(1, "try", "A_Shop")
    assert places_with(ANA, site, postgres) == []


def test_it_works_with_no_live_database_and_runs_commands_only_when_asked(private_site):
    site = private_site
    (site.config / "a.csv").write_text("id,a|`b`<i>\n1,x\n2,y\n3,z\n")
    entity = {"name": "t", "path": "a.csv", "settle_seconds": 0, "checks": [{"not_null": "a|`b`<i>"}]}
    files = {"connection": {"type": "files", "path": str(site.config)}, "entities": [entity]}
    site.configure({"A_Files": files, "A_Job": "echo ran >> ran", "A_Tidy": {"maintenance": {}}})

    report = tried(site, "A_*", "--limit", 2)
    assert (report["t"]["rows"], report["t"]["live_rows"]) == (2, None)
    assert [report[load]["status"] for load in ("A_Files", "A_Job", "A_Tidy")] == [
        "succeeded",
        "skipped",
        "skipped",
    ]
    assert site.lines("ran") == []

    markdown = site.ok("try", "A_*", "--run-commands", "--format", "markdown")
    assert site.lines("ran") == ["ran"]
    assert markdown.startswith("### freshet try: 3 loads: 2 succeeded, 1 skipped; no live lake")
    assert "| `staging_files.t` | `3` | `-` |" in markdown
    assert "`` not_null(a\\|`b`<i>) ``" in markdown
    query = ("lake", "sql", "select count(*) as n from staging_files.t", "--json")
    assert json.loads(site.ok(*query, "--state-dir", site.state / "try")) == [{"n": 3}]

    assert "removed the scratch lake" in site.ok("try", "--clean")
    assert list(site.state.iterdir()) == []
    assert "there is no scratch lake" in site.ok("try", "--clean")
    assert "either the loads to try, or --clean" in site.refused(2, "try")
    assert "did you mean A_Files" in site.refused(2, "try", "A_File")


def test_a_source_out_of_reach_an_interrupt_and_a_kill_leave_the_live_lake_alone(shop, postgres):
    site = shop.site
    shop.sql("create table t as select 1 as id")
    shop.lands(KEYED)
    shop.run()
    snapshots = shop.snapshots()
    wrong = {"SHOP": url(postgres.port, "missing")}
    output = site.refused(1, "try", "A_Shop", environment=wrong)
    assert "the live lake has not changed; `freshet try --clean`" in output
    assert "--without-live" in site.refused(
        1, "try", "A_Shop", environment={"FRESHET_DATABASE": wrong["SHOP"]}
    )
    assert tried(site, "A_Shop", "--without-live")["t"]["live_rows"] is None

    def waiting_queries():
        return shop.sql("select count(*) from pg_locks where not granted and relation = 't'::regclass")[0][0]

    with psycopg.connect(site.environment["SHOP"]) as source:
        source.execute("lock table t")
        process = site.spawn("try", "A_Shop")
        until(waiting_queries, "the read of the source")
        assert "another `freshet try` is using" in site.refused(1, "try", "A_Shop")
        os.kill(process.pid, signal.SIGINT)
        assert "interrupted; the live lake has not changed" in process.communicate(timeout=60)[1]
        until(lambda: not waiting_queries(), "the end of the read")

        process = site.spawn("try", "A_Shop")
        until(waiting_queries, "the read of the source")
        process.kill()
        process.wait()
        site.ok("try", "--clean")
        until(lambda: not waiting_queries(), "the end of the read")
    assert shop.snapshots() == snapshots
    assert site.statuses("A_Shop") == ["succeeded"]
