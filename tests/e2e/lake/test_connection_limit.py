"""A control database that has no connection left."""

import json

import psycopg

from harness.lake import sqlite
from harness.postgres import PASSWORD, url
from harness.waiting import until

SHOP = {"connection": {"type": "sqlite", "path": "shop.db"}, "entities": [{"name": "t"}]}


def test_a_lake_load_waits_for_a_connection_and_doctor_has_warned(new_site, postgres, database):
    role = f"owner_of_{database}"
    postgres.sql("postgres", f"create role {role} login password '{PASSWORD}' connection limit 7")
    postgres.sql("postgres", f"alter database {database} owner to {role}")
    site = new_site(address := url(postgres.port, database, role))
    sqlite(site.config / "shop.db", "create table t as select 1 as id")
    site.configure({"A_Shop": SHOP})
    site.ok("run", "A_Shop")
    daemon = site.start_daemon()
    findings = {finding["check"]: finding for finding in json.loads(site.ok("doctor", "--json"))}
    assert findings["connections"]["status"] == "warning"
    assert "may need 8, and the database allows 7" in findings["connections"]["detail"]

    held = []
    sessions = f"select count(*) from pg_stat_activity where usename = '{role}'"
    until(lambda: postgres.sql("postgres", sessions) == [(2,)], "only the daemon's connections")
    try:
        # One is left, and the run needs more.
        held += [psycopg.connect(address) for _ in range(4)]
        site.ok("trigger", "A_Shop")
        log = site.state / "logs/A_Shop/2.log"
        until(lambda: log.exists() and "waits for one" in log.read_text(), daemon.log)
    finally:
        for connection in held:
            connection.close()

    site.await_runs("succeeded", "succeeded")


def test_the_error_that_stops_the_loader_is_the_reason_of_the_run(site, sql):
    sqlite(site.config / "shop.db", "create table t as select 1 as id")
    site.configure({"A_Shop": SHOP})
    site.ok("run", "A_Shop")
    sql("update ducklake.ducklake_metadata set value = '99.0' where key = 'version'")

    site.refused(1, "run", "A_Shop")

    assert site.runs()[-1]["reason"].startswith("exit code 75: ")
    assert "version" in site.runs()[-1]["reason"]
