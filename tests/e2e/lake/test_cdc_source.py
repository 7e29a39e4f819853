"""What change data capture needs at its source, and what it leaves there."""

import functools
import re
from datetime import UTC, datetime

import psycopg
import pytest

from harness.cdc import LOG, REPLICA, SLOT, assert_equal
from harness.lake import Shop
from harness.postgres import PASSWORD, Postgres, postgres_version, url
from harness.site import minutes, parse
from harness.waiting import until

OFTEN = {"execution_window": {"interval_minutes": 0.01}}
TABLE = "create table t (id int primary key, v text); insert into t values (1, 'a')"


@pytest.fixture
def own_server(site):
    """A shop on a server with these settings, which the role etl reads."""
    servers = []

    def start(*settings):
        servers.append(server := Postgres("--fsync=off", *settings))
        address = url(server.port, "postgres").replace("//freshet", "//etl")
        shop = Shop(site, "postgres", address, functools.partial(server.sql, "postgres"))
        shop.sql(TABLE, f"create role etl login password '{PASSWORD}'; alter table t owner to etl")
        shop.lands(REPLICA)
        return shop

    yield start
    for server in servers:
        server.destroy()


def follow_advice(shop):
    (statement,) = re.findall("run `(.*?)`", re.search("error: .*", shop.fails(78))[0])
    shop.sql(statement)
    return statement


def test_a_backlog_needs_no_temporary_file_at_the_source(shop):
    shop.sql(TABLE)
    shop.lands(REPLICA)
    shop.run()
    shop.sql("insert into t select n, repeat('x', 100) from generate_series(2, 20000) as n")
    ((database,),) = shop.sql("select current_database()")
    shop.sql(
        f"alter database {database} set temp_file_limit = '256kB'",
        f"alter database {database} set work_mem = '64kB'",
    )
    assert shop.changed() == (19_999, 0, 0)


def test_a_backlog_that_is_too_long_for_one_run_lands_in_several(shop):
    shop.sql(TABLE)
    shop.lands(LOG, loads={"A_Shop": {"timeout_minutes": minutes(24)}})
    shop.run()
    before_first = datetime.now(UTC)
    shop.sql("insert into t values (2), (3)")
    after_first = datetime.now(UTC)
    shop.sql("insert into t values (4)", "insert into t values (5)")
    with psycopg.connect(shop.site.environment["SHOP"]) as holder:
        holder.execute("lock t")
        process = shop.site.spawn("run", "A_Shop")
        late = "select from pg_locks where not granted and waitstart < now() - interval '6 seconds'"
        until(lambda: shop.sql(late), "a quarter of the timeout")
    process.communicate(timeout=60)
    run = shop.site.runs()[-1]
    assert run["exit_code"] == 75
    assert shop.query("select id from log order by 1") == [(1,), (2,), (3,)]
    assert shop.sql(f"select confirmed_flush_lsn::text {SLOT}") == [(run["entities"][0]["watermark_after"],)]
    # The table is as old as the last transaction that landed, and not as young as the run.
    assert before_first <= shop.as_of("log") <= after_first
    shop.run()
    assert shop.as_of("log") > parse(run["started_at"])
    assert shop.query("select id from log order by 1") == [(id_,) for id_ in range(1, 6)]


def test_a_table_is_unpublished_if_publishing_makes_its_updates_fail(shop):
    shop.sql(TABLE)
    shop.lands(LOG)
    shop.run()
    shop.sql("alter table t drop constraint t_pkey")
    with pytest.raises(psycopg.Error, match="does not have a replica identity"):
        shop.sql("update t set v = 'b'")
    remedy = re.search("t is taken out of the publication.*run `(.*?)`", shop.fails(78))[1]
    shop.sql("update t set v = 'b'", remedy)
    shop.run()
    assert shop.query("select _op, v from log order by _position") == [("copy", "a"), ("copy", "b")]


def test_each_statement_that_an_error_suggests_fixes_that_error(own_server):
    shop = own_server("--wal_level=logical")
    shop.sql(
        "alter table t set unlogged", "alter table t enable row level security, force row level security"
    )
    assert [follow_advice(shop) for _ in range(4)] == [
        "alter role etl replication",
        "alter role etl bypassrls",
        "alter table t set logged",
        "grant create on database postgres to etl",
    ]
    shop.run()
    shop.sql("create table u (id int primary key, twice int generated always as (id * 2) stored)")
    shop.lands(REPLICA, other := REPLICA | {"name": "u"})
    assert follow_advice(shop) == "grant select on public.u to etl"
    if postgres_version() < 18:
        assert "twice is generated, and PostgreSQL sends no changes of it; exclude it" in shop.fails(78)
    shop.lands(REPLICA, other | {"columns": {"twice": {"exclude": True}}})
    assert follow_advice(shop).endswith("set table public.t, public.u")
    shop.run()


def test_on_a_managed_service_the_advice_needs_no_superuser(own_server):
    shop = own_server()
    shop.sql("create role rds_replication")
    assert "set rds.logical_replication to 1 in the parameter group" in shop.fails(78)
    assert follow_advice(shop) == "grant rds_replication to etl"
    assert "run `" not in shop.fails(78)


def test_an_invalidated_replication_slot_is_explained_and_a_reset_replaces_it(own_server):
    shop = own_server("--wal_level=logical", "--max_slot_wal_keep_size=0", "--max_replication_slots=1")
    shop.sql("alter role etl superuser", "select pg_create_physical_replication_slot('other')")
    assert "no replication slot left; drop one" in shop.fails(78)
    shop.sql("select pg_drop_replication_slot('other')")
    shop.run()
    shop.sql(*["update t set v = v || '!'", "select pg_switch_wal()"] * 2, "checkpoint")
    assert "was invalidated, as it held back more WAL than max_slot_wal_keep_size" in shop.fails(78)
    shop.site.ok("lake", "reset", "A_Shop")
    shop.run()
    assert_equal(shop)


def test_the_replication_slot_is_dropped_once_its_entities_land_in_another_way(shop):
    shop.sql(TABLE)
    shop.lands(REPLICA)
    shop.run()
    shop.lands({"name": "t"}, **OFTEN)
    daemon = shop.site.start_daemon()
    until(lambda: daemon.metric("freshet_cdc_slot_unused", "A_Shop") == 1, "the metric")
    assert shop.sql(f"select {SLOT}")
    shop.run()
    until(lambda: daemon.metric("freshet_cdc_slot_unused", "A_Shop") is None, "the metric to go")
    assert shop.sql(f"select slot_name {SLOT} union all select pubname from pg_publication") == []


def test_the_replication_slot_of_a_removed_load_is_watched_until_a_reset_drops_it(shop):
    site = shop.site
    shop.sql(TABLE)
    shop.lands(REPLICA)
    shop.run()
    (site.config / "A_Shop.yml").unlink()
    site.configure({"A_Other": "true"}, **OFTEN)
    daemon = site.start_daemon()
    shop.sql("insert into t select n, repeat('x', 1000) from generate_series(2, 5000) as n")
    until(lambda: (daemon.metric("freshet_cdc_retained_wal_bytes", "A_Shop") or 0) > 5e6, "the measure")
    assert daemon.metric("freshet_cdc_slot_unused", "A_Shop") == 1
    site.ok("lake", "reset", "A_Shop", "--dry-run")
    assert shop.sql(f"select {SLOT}")
    assert "is dropped" in site.ok("lake", "reset", "A_Shop")
    assert shop.sql(f"select {SLOT}") == []
