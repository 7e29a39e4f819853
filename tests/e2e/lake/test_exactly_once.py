"""Whichever process dies, at any moment, no row is lost or duplicated, and no landing is partly visible."""

import os
import random
import time

import psycopg
import pytest

from harness.lake import ROWS_COMMIT, Shop, incremental, sqlite
from harness.postgres import Postgres, url
from harness.waiting import until


@pytest.fixture
def merging(shop):
    """Two rows have landed. The next run updates one and inserts one, so it writes both kinds of file."""
    shop.sql(
        "create table t (id int, v text, at timestamptz)",
        "insert into t values (1, 'a', '2025-01-01Z'), (2, 'b', '2025-01-01Z')",
    )
    shop.lands(incremental("merge"), lease=3600)
    shop.run()
    shop.sql(
        "update t set v = 'private', at = '2025-01-02Z' where id = 2",
        "insert into t values (3, 'c', '2025-01-02Z')",
    )
    return shop


def test_rows_land_once_if_the_reply_to_commit_is_lost(merging, proxy, sql):
    proxy.freeze_at(ROWS_COMMIT, deliver=True, then="COMMIT")
    process = merging.site.spawn("run", "A_Shop", environment=proxy.environment)
    assert proxy.tripped.wait(60)
    until(
        lambda: sql("select count(*) from freshet.landings where status = 'landed'") == [(2,)], "the commit"
    )
    proxy.drop_connections()
    output = process.communicate(timeout=60)[0]
    assert (process.returncode, "it has landed despite the error" in output) == (0, True), output
    assert merging.rows() == merging.sql("select * from t order by 1")
    merging.site.ok("lake", "check")
    assert merging.run()["snapshot"] is None


def test_nothing_lands_if_the_lock_is_lost_just_before_the_commit(merging, proxy, sql):
    before = merging.rows()
    proxy.freeze_at(ROWS_COMMIT, deliver=False)
    process = merging.site.spawn("run", "A_Shop", environment=proxy.environment)
    assert proxy.tripped.wait(60)
    assert sql("select freshet.expire(run_id, true, 'given up') from freshet.locks") == [(True,)]
    proxy.restore()
    output = process.communicate(timeout=60)[0]
    assert "has lost its lock, so nothing of it may land" in output
    assert "private" not in output
    assert merging.rows() == before
    assert merging.run()["watermark_before"] == "2025-01-01T00:00:00Z"
    assert merging.rows() == merging.sql("select * from t order by 1")


def test_the_lock_of_a_loader_that_is_frozen_in_its_commit_still_expires(merging, proxy, sql):
    before = merging.rows()
    proxy.freeze_at(ROWS_COMMIT, deliver=True)
    process = merging.site.spawn("run", "A_Shop", environment=proxy.environment)
    until(
        lambda: sql("select from pg_locks where locktype = 'advisory' and mode = 'ShareLock'"),
        "the fence to be passed",
    )
    with psycopg.connect(
        merging.site.environment["FRESHET_DATABASE"], options="-c lock_timeout=20s"
    ) as daemon:
        assert daemon.execute(
            "select freshet.expire(run_id, true, 'frozen') from freshet.locks"
        ).fetchall() == [(True,)]
    proxy.restore()
    assert process.wait(60) == 1
    assert merging.rows() == before


def test_the_commit_fence_is_created_again_if_somebody_has_dropped_it(merging, sql):
    sql("drop trigger fence on ducklake.ducklake_snapshot_changes")
    assert merging.run()["snapshot"] is not None


def test_sixteen_loaders_create_the_lake_and_commit_at_once_when_postgres_errors_are_in_spanish(new_site):
    server = Postgres("--fsync=off", language="es")
    try:
        with pytest.raises(psycopg.Error, match="no existe"):
            server.sql("postgres", "select nothing")
        site = new_site(url(server.port, "postgres"))
        sqlite(site.config / "shop.db", "create table t as select 1 as id")
        connection = {"type": "sqlite", "path": "shop.db"}
        loads = {
            f"L{number}_Shop": {
                "connection": connection,
                "entities": [{"name": f"t{number}{x}", "table": "t"} for x in "abc"],
            }
            for number in range(16)
        }
        site.configure(loads, lease=600)
        site.ok("migrate")
        # Without turns the commits collide, as they do with those of another writer.
        server.sql("postgres", "drop table freshet.commit_turn")
        processes = [site.spawn("run", name) for name in loads]
        outputs = [process.communicate(timeout=300) for process in processes]
        assert [process.returncode for process in processes] == [0] * 16, outputs
        assert "llave duplicada" in (server.folder / "log").read_text(), "no two commits collided"
        assert [table["rows"] for table in Shop(site, "sqlite", "", None).lake("tables")] == [1] * 48
    finally:
        server.destroy()


def test_a_retry_skips_the_entities_that_have_landed_and_freshness_counts_from_their_landing(shop):
    shop.sql(
        "create table t as select 1 as id",
        "create table d as select 0 as n",
        "create view flaky as select 1 / n as id from d",
    )
    shop.lands({"name": "flaky"}, {"name": "t"}, backoff=3600)
    shop.site.start_daemon()
    shop.site.ok("trigger", "A_Shop")
    (failed,) = shop.site.await_runs("failed")
    assert [entity["status"] for entity in failed["entities"]] == ["failed", "landed"]
    assert "exit code 75: flaky: " in failed["reason"]

    shop.sql("update d set n = 1", "insert into t values (2)")
    with psycopg.connect(shop.site.environment["FRESHET_DATABASE"]) as control:
        control.execute(
            "update freshet.queue set not_before = now();"
            "update freshet.loads set changed = freshet.next_change()"
        )
    _, retry = shop.site.await_runs("failed", "succeeded")
    assert [entity["status"] for entity in retry["entities"]] == ["landed", "kept"]
    assert (shop.rows("flaky"), shop.rows()) == ([(1,)], [(1,)])
    assert shop.site.status("A_Shop")["last_success"] == failed["started_at"]


def test_random_changes_land_once_when_the_loader_is_killed_at_random_moments(shop):
    dice = random.Random(int(os.environ.get("SEED", "1")))
    shop.sql(
        "create table t (id serial primary key, day date, at timestamptz default now(), v int)",
        "create table events (n int, at timestamptz default now())",
        "insert into t (day, v) select date '2025-01-01' + n % 5, n from generate_series(1, 300) as n",
        "insert into events values (0)",
    )
    by_day = incremental("replace_partition", partition_by="day") | {"name": "by_day", "table": "t"}
    shop.lands(
        incremental("merge", deletes="scan"),
        by_day,
        {"name": "whole", "table": "t"},
        incremental("append") | {"name": "events"},
    )
    tables = {"t": "t", "by_day": "t", "whole": "t", "events": "events"}
    began = time.monotonic()
    shop.run()
    length = time.monotonic() - began

    def source():
        return {
            name: sorted(shop.sql(f"select * from {table}"), key=lambda row: row[:2])
            for name, table in tables.items()
        }

    def without_new_columns(rows, like):
        return [row[: len(like[0])] for row in rows]

    killed = 0
    for round_ in range(6):
        old = source()
        if round_ % 3 == 1:
            shop.sql(f"alter table t add extra{round_} int default {round_}")
        shop.sql(
            f"update t set v = v + 1, day = day + {dice.randrange(2)}, at = now() "
            f"where id % 17 = {dice.randrange(17)}",
            f"delete from t where id % 23 = {dice.randrange(23)}",
            f"insert into t (day, v) select '2025-01-03', n "
            f"from generate_series(1, {dice.randrange(1, 20)}) as n",
            f"insert into events (n) values ({round_}), ({round_})",
        )
        new = source()
        for _ in range(2):
            killed += shop.run_and_kill(after=dice.uniform(0.1, 0.7) * length)
            for name in tables:
                seen = shop.rows(name)
                assert seen == new[name] or without_new_columns(seen, old[name]) == old[name]
        shop.run()
        assert {name: shop.rows(name) for name in tables} == new
    assert killed > 0
    shop.site.ok("lake", "check")
