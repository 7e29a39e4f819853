"""A command with `writes_to_lake`, which writes with its own DuckDB."""

import json
import sys

import psycopg
import pytest

from harness.dbt import WRITER_PASSWORD, let_the_writer_log_in
from harness.lake import EXTENSIONS, on
from harness.waiting import until

WRITER = f"""
import os, pathlib, sys, time, duckdb
duck = duckdb.connect(config={{"extension_directory": "{EXTENSIONS}", "allow_unsigned_extensions": True}})
print(os.environ["FRESHET_LAKE_ATTACH"], os.environ["FRESHET_LAKE_CATALOG"])
duck.execute(os.environ["FRESHET_LAKE_ATTACH"])
for statement in pathlib.Path("statements.sql").read_text().split(";"):
    if statement.strip() == "wait":
        pathlib.Path("started").write_text("1")
        while not os.path.exists("go"):
            time.sleep(0.05)
        continue
    try:
        duck.execute(statement)
    except duckdb.Error as error:
        with open("errors", "a") as errors:
            print(statement, "=>", " ".join(str(error).split()), file=errors)
"""


@pytest.fixture
def writes(shop, site, postgres):
    let_the_writer_log_in(site, postgres)
    shop.sql("create table t (id int)", "insert into t values (1), (2)")
    site.write("write.py", WRITER)
    site.configure(
        {
            "A_Shop": {"connection": shop.connection, "entities": [{"name": "t"}]},
            "A_Own": {"command": [sys.executable, "write.py"], "writes_to_lake": True},
            "A_Tidy": {"maintenance": {"keep_snapshots_days": 0, "keep_orphans_days": 0}},
        }
    )
    shop.run()

    def write(*statements, start=site.ok):
        site.write("statements.sql", ";".join(statements))
        return start("run", "A_Own")

    return write


def own_rows(shop):
    return shop.lake("sql", "select id from own.copy order by id")


@on("sqlite")
def test_a_command_writes_its_own_schemas_and_cannot_change_those_of_freshet(writes, shop, site):
    refused = [
        "insert into staging_shop.t (id) values (3)",
        "delete from staging_shop.t where id = 1",
        "drop table staging_shop.t",
        "alter table staging_shop.t add column more int",
        "alter table staging_shop.t rename to u",
        "create table staging_shop.other (id int)",
        "create view staging_shop.other as select 1",
        "drop schema staging_shop cascade",
    ]
    output = writes(
        "create schema own",
        "create table own.copy as select id from staging_shop.t",
        "insert into own.copy values (3)",
        "delete from own.copy where id = 1",
        'create table own."dropped_table:2,""staging_shop""" (id int)',
        *refused,
        "call ducklake_expire_snapshots('lake', older_than => now())",
        "call lake.set_option('data_inlining_row_limit', 10)",
    )

    errors = site.lines("errors")
    assert [error.split(" => ")[0] for error in errors[:-2]] == refused
    assert all("freshet lands tables in the schema staging_shop" in error for error in errors[:-2]), errors
    assert all("permission denied" in error for error in errors[-2:]), errors
    assert (own_rows(shop), shop.rows()) == ([{"id": 2}, {"id": 3}], [(1,), (2,)])
    assert shop.query("select author from lake.snapshots() order by snapshot_id desc limit 1") == [("A_Own",)]
    assert "freshet_writer" in output
    assert "pass\\" not in output
    site.ok("lake", "check")


@on("sqlite")
def test_the_role_cannot_read_or_change_the_schedulers_tables(writes, site, postgres, database):
    assert "user=''freshet_writer''" in (statements := site.ok("lake", "attach", "--write"))
    assert "READ_ONLY" not in statements
    login = {
        "host": "127.0.0.1",
        "port": postgres.port,
        "user": "freshet_writer",
        "password": WRITER_PASSWORD,
    }
    with (
        psycopg.connect(dbname=database, **login) as writer,
        pytest.raises(psycopg.errors.InsufficientPrivilege),
    ):
        writer.execute("select from freshet.locks")


@on("sqlite")
def test_a_command_that_has_lost_its_lock_cannot_commit(writes, shop, site, sql):
    writes("create schema own", "create table own.copy as select 1 as id")
    run = writes("begin", "insert into own.copy values (2)", "wait", "commit", start=site.spawn)
    site.await_lines("started")
    sql(
        "select freshet.finish(id, token, 'lost', null, '', false, '0') "
        "from freshet.runs where status = 'running'"
    )
    site.release()

    assert "has lost its lock" in site.await_lines("errors")[0]
    run.communicate(timeout=60)
    assert own_rows(shop) == [{"id": 1}]


@on("sqlite")
def test_maintenance_compacts_a_commands_tables_unless_the_command_is_running(writes, shop, site):
    def files():
        return len(list((site.state / "lake/own/copy").glob("*.parquet")))

    inserts = [f"insert into own.copy values ({number})" for number in range(4)]
    run = writes("create schema own", "create table own.copy (id int)", *inserts, "wait", start=site.spawn)
    site.await_lines("started")
    assert "own.copy: skipped, as a load that may write it is running" in site.ok("run", "A_Tidy")
    assert files() == 4
    site.release()
    until(lambda: run.poll() == 0, "the command to end")

    assert "own.copy: rewrote 4 small files" in site.ok("run", "A_Tidy")

    assert (files(), own_rows(shop)) == (1, [{"id": number} for number in range(4)])
    assert json.loads(site.ok("lake", "check", "--json")) == []
