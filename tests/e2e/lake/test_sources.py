"""Row security, collations, TLS, and the queries that a stopped run leaves at a source."""

import contextlib
import shutil

import psycopg
import pymysql
import pytest

from harness.certificates import self_signed
from harness.lake import Shop, incremental, on
from harness.mariadb import MariaDB
from harness.postgres import PASSWORD, UNPRIVILEGED, postgres_version, unprivileged_folder
from harness.site import minutes
from harness.waiting import until

# The resolver reads it as 127.0.0.1, and freshet takes it for the name of another host.
OTHER_HOST = "127.1"


@pytest.mark.parametrize("relation", [{}, {"table": "v"}, {"query": "select * from t"}], ids=str)
def test_a_table_with_row_level_security_fails_unless_the_entity_wants_the_part_that_it_sees(shop, relation):
    role = f"etl_{shop.database}"
    shop.sql(
        "create table t as select n as id from generate_series(1, 4) as n",
        "create view v as select * from t",
        f"create role {role} login password '{PASSWORD}'",
        f"grant select on t, v to {role}",
        "alter view v set (security_invoker)"
        if postgres_version() >= 15
        else f"alter view v owner to {role}",
    )
    shop.site.environment["SHOP"] = shop.site.environment["SHOP"].replace("//freshet:", f"//{role}:")
    entity = {"name": "t", "write": "merge", "primary_key": "id"} | relation
    shop.lands(entity)
    shop.run()
    shop.sql("alter table t enable row level security", "create policy some_rows on t using (id < 4)")
    assert "allow_row_security: true" in shop.fails(78)
    assert "its next run will fail: row-level security" in shop.site.call("doctor", "--sources").stdout
    assert len(shop.rows()) == 4
    shop.lands(entity | {"allow_row_security": True})
    assert shop.changed() == (0, 0, 1)


@on("mysql")
@pytest.mark.parametrize("key", ["id", ["shop", "id"]], ids=str)
def test_a_key_that_changes_only_its_spelling_stays_one_row(shop, key):
    shop.sql(
        "create table t (shop varchar(9), id varchar(9), at datetime, primary key (shop, id)) collate "
        "utf8mb4_general_ci",
        "insert into t values ('a', 'k7', '2025-01-01'), ('a', 'pad', '2025-01-01'), "
        "('a', 'jose', '2025-01-01')",
    )
    shop.lands(incremental("merge", primary_key=key))
    shop.run()
    shop.sql("update t set id = elt(field(id, 'k7', 'pad', 'jose'), 'K7', 'pad ', 'José'), at = '2025-01-02'")
    shop.run()
    assert [row[1] for row in shop.rows()] == ["José", "K7", "pad "]


@on("mysql")
def test_a_key_that_returns_to_an_earlier_spelling_has_one_live_row(shop):
    shop.sql(
        "create table t (id varchar(9) primary key, at datetime)", "insert into t values ('k7', '2025-01-01')"
    )
    shop.lands(incremental("merge", keep_deleted=True))
    for day, spelling in enumerate(["k7", "K7", "k7"], 1):
        shop.sql(f"update t set id = '{spelling}', at = '2025-01-0{day}'")
        shop.run()
        assert shop.query("select id from t where _deleted_at is null") == [(spelling,)]


@on("mysql", "postgres")
def test_keys_that_the_source_tells_apart_stay_apart_even_after_one_is_purged(shop):
    collation = "collate utf8mb4_bin" if shop.kind == "mysql" else ""
    shop.sql(
        f"create table t (id varchar(9) {collation}, at date)",
        "insert into t values ('aB1', '2025-01-01'), ('x', '2025-01-01'), ('y', '2025-02-01')",
    )
    shop.lands(incremental("merge"))
    shop.run()
    shop.sql(
        "insert into t values ('Ab1', '2025-03-01'), ('X', '2025-03-01')", "delete from t where id = 'x'"
    )
    assert shop.changed() == (2, 0, 0)


@contextlib.contextmanager
def locked(shop, request):
    """Holds a lock on t, and gives a function that counts the queries that wait for it."""
    if shop.kind == "mysql":
        socket = f"{request.getfixturevalue('mariadb').folder}/socket"
        with contextlib.closing(
            pymysql.connect(unix_socket=socket, user="root", database=shop.database)
        ) as holder:
            holder.query("lock tables t write")
            yield lambda: shop.sql(
                "select count(*) from information_schema.processlist where state like 'Waiting for table%'"
            )[0][0]
        return
    with psycopg.connect(shop.site.environment["SHOP"]) as holder:
        holder.execute("lock table t")
        holder.execute("select pg_advisory_xact_lock(1)")
        waiting = """select count(*) from pg_stat_activity
                     where datname = current_database() and wait_event_type = 'Lock'"""
        yield lambda: shop.sql(waiting)[0][0]


@pytest.mark.parametrize(
    ("shop", "entity"),
    [
        ("postgres", {}),
        ("postgres", {"query": "select 1 as id from pg_advisory_xact_lock(1)"}),
        ("mysql", {}),
    ],
    ids=["postgres before its read", "postgres in its read", "mysql"],
    indirect=["shop"],
)
def test_a_cancel_ends_the_query_that_waits_at_the_source(shop, entity, request):
    shop.sql("create table t (id int)")
    shop.lands({"name": "t"} | entity, loads={"A_Shop": {"timeout_minutes": minutes(80)}})
    with locked(shop, request) as waiting:
        run = shop.site.spawn("run", "A_Shop")
        until(lambda: waiting() == 1, "the query to wait")
        shop.site.ok("cancel", "A_Shop")
        run.communicate(timeout=60)
        until(lambda: waiting() == 0, "the query to end")
    assert shop.site.statuses() == ["cancelled"]


def test_postgres_on_another_host_must_offer_tls_unless_its_address_says_otherwise(shop):
    shop.sql("create table t as select 1 as id")
    shop.lands({"name": "t"})
    address = shop.site.environment["SHOP"].replace("127.0.0.1", OTHER_HOST)
    shop.site.environment["SHOP"] = address.removesuffix("?sslmode=disable")
    assert "add sslmode=disable" in shop.fails(75)
    assert "add sslmode=disable" in shop.site.refused(
        1, "status", environment={"FRESHET_DATABASE": shop.site.environment["SHOP"]}
    )
    shop.site.environment["SHOP"] = address
    assert shop.changed() == (1, 0, 0)


@on("mysql")
def test_mysql_on_another_host_gets_no_password_without_tls_unless_its_address_says_so(shop):
    shop.sql("create table t as select 1 as id")
    shop.lands({"name": "t"})
    address = shop.site.environment["SHOP"].replace("127.0.0.1", OTHER_HOST)
    shop.site.environment["SHOP"] = address.replace("s3cret", "wrong")
    logins = shop.sql("show global status like 'Access_denied_errors'")
    assert "the server offers no TLS, so the password was not sent" in shop.fails(75)
    assert shop.sql("show global status like 'Access_denied_errors'") == logins
    for mode in ("ssl_mode=disabled", "ssl_mode=preferred"):
        shop.site.environment["SHOP"] = f"{address}?{mode}"
        shop.run()


def test_each_ssl_mode_of_mysql_makes_the_checks_that_it_promises(site):
    folder = unprivileged_folder()
    certificate, key = self_signed(folder, "db.example.org")
    stranger, _ = self_signed(folder, "other.example.org")
    if UNPRIVILEGED:
        shutil.chown(key, UNPRIVILEGED["user"])
    server = MariaDB(f"--ssl-cert={certificate}", f"--ssl-key={key}")
    try:
        address = server.new_database("shop").replace("127.0.0.1", OTHER_HOST)
        server.sql("alter user etl@localhost require ssl")
        shop = Shop(site, "mysql", address, server.sql)
        shop.lands({"name": "t", "query": "select 1 as id"})
        expected = {
            "": True,
            "ssl_mode=preferred": True,
            "ssl_mode=disabled": False,
            f"ssl_mode=verify_ca&ssl_ca={certificate}": True,
            f"ssl_mode=verify_ca&ssl_ca={stranger}": False,
            f"ssl_mode=verify_identity&ssl_ca={certificate}": False,
        }
        connects = {
            options: site.call("run", "A_Shop", environment={"SHOP": f"{address}?{options}"}).returncode == 0
            for options in expected
        }
        assert connects == expected
    finally:
        server.destroy()
        shutil.rmtree(folder)
