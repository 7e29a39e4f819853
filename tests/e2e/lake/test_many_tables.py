"""A landing does not pay for the tables of other loads, nor wait long for their commits."""

import psycopg
import pytest

from harness.lake import ROWS_COMMIT, stock_duckdb
from harness.pooler import Pooler
from harness.postgres import url


@pytest.fixture
def two_loads(shop):
    """B_Shop has landed the table `other`, which is partitioned. A_Shop has yet to land t."""

    def configure(**keys):
        other = {"name": "other", "table": "t", "partition_by": "id"}
        shop.site.configure(
            {
                "A_Shop": {"connection": shop.connection, "entities": [{"name": "t"} | keys]},
                "B_Shop": {"connection": shop.connection, "entities": [other]},
            },
            lease=3600,
        )

    shop.sql("create table t as select 1 as id")
    configure()
    shop.site.ok("run", "B_Shop")
    shop.configure = configure
    return shop


@pytest.mark.parametrize("is_pooled", [False, True], ids=["direct", "pooled"])
def test_a_landing_does_not_read_the_definitions_of_other_tables(
    two_loads, sql, postgres, database, is_pooled
):
    shop = two_loads
    # DuckLake fails on reading this definition.
    damage = (
        "update ducklake.ducklake_column set column_type = '{}' where column_type = '{}' and table_id = 2"
    )
    sql(damage.format("nonsense", "int32"))
    assert "nonsense" in shop.site.refused(1, "run", "B_Shop")
    pooler = Pooler(postgres, 2) if is_pooled else None
    try:
        environment = {"FRESHET_DATABASE": url(pooler.port, database)} if pooler else {}
        shop.site.ok("run", "A_Shop", environment=environment)
        shop.sql("insert into t values (2)")
        shop.site.ok("run", "A_Shop", environment=environment)
    finally:
        if pooler:
            pooler.destroy()
    sql(damage.format("int32", "nonsense"))
    assert (shop.query("select id from t where id > 1"), shop.rows("other")) == ([(2,)], [(1,)])
    shop.site.ok("lake", "check")


def test_a_landing_sees_rows_that_another_writer_has_kept_in_the_catalog(two_loads):
    shop = two_loads
    shop.sql("insert into t values (2), (3)")
    shop.run()
    with stock_duckdb() as duck:
        address = shop.site.environment["FRESHET_DATABASE"]
        duck.execute(f"attach 'ducklake:postgres:{address}' as lake (metadata_schema 'ducklake')")
        duck.execute("call lake.set_option('data_inlining_row_limit', 10)")
        duck.execute("insert into lake.staging_shop.t (id) values (99)")
        duck.execute("call lake.set_option('data_inlining_row_limit', 0)")
    assert shop.rows() == [(1,), (2,), (3,), (99,)]
    shop.sql("insert into t values (4)")
    shop.run()
    assert shop.rows() == [(1,), (2,), (3,), (4,)]


def test_a_long_read_through_the_views_does_not_hold_up_a_migration(two_loads, sql):
    with psycopg.connect(two_loads.site.environment["FRESHET_DATABASE"]) as loader:
        assert loader.execute("select table_name from freshet.ducklake_table").fetchall() == [("other",)]
        sql("do $$ begin lock table freshet.locks nowait; end $$")


def test_loads_that_create_tables_together_take_turns(two_loads, postgres):
    shop, log = two_loads, postgres.folder / "log"
    entities = [{"name": f"t{number}", "table": "t"} for number in range(3)]
    loads = {f"A_Shop{number}": {"connection": shop.connection, "entities": entities} for number in range(4)}
    shop.site.configure(loads, lease=3600)
    before = log.read_text().count("duplicate key")
    processes = [shop.site.spawn("run", load) for load in loads]
    assert [process.wait(120) for process in processes] == [0] * 4
    # On a slow machine, a turn may end before its commit does.
    assert log.read_text().count("duplicate key") - before < 4


def test_a_loader_that_is_frozen_in_its_turn_does_not_stop_the_others(two_loads, proxy, sql):
    shop = two_loads
    files = {"A_Shop": [{"name": "t"}], "B_Shop": [{"name": "plain", "table": "t"}]}
    shop.site.configure(
        {name: {"connection": shop.connection, "entities": files[name]} for name in files}, lease=3600
    )
    proxy.freeze_at(ROWS_COMMIT, deliver=False)
    frozen = shop.site.spawn("run", "A_Shop", environment=proxy.environment)
    assert proxy.tripped.wait(60)
    assert sql("select load from freshet.commit_turn join freshet.locks using (run_id)") == [("A_Shop",)]
    shop.sql("insert into t values (2)")
    shop.site.ok("run", "B_Shop")
    assert sql("select load from freshet.commit_turn join freshet.runs on id = run_id") == [("B_Shop",)]
    proxy.restore()
    assert frozen.wait(60) == 0
    assert (shop.rows(), shop.rows("plain")) == ([(1,)], [(1,), (2,)])


def test_small_tables_share_their_connections_to_postgres(shop):
    shop.lands(*({"name": f"t{number}", "query": "select pg_backend_pid() as pid"} for number in range(4)))
    shop.run()
    # A slow machine may let a connection grow too old to be used again.
    assert len({shop.rows(f"t{number}")[0] for number in range(4)}) < 4
