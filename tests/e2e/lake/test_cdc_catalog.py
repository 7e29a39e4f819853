"""Changes of a captured table that PostgreSQL's log does not report."""

import pytest

from harness.cdc import LOG, REPLICA, assert_equal
from harness.postgres import postgres_version

PLAIN = [
    "create type mood as enum ('glad', 'sad'); create domain moods as mood[]",
    "create table t (id int primary key, n int, m moods)",
    "insert into t select n, n, '{glad}' from generate_series(1, 4) as n",
]
PARTITIONED = [
    "create table t (id int primary key, n int) partition by range (id)",
    "create table a partition of t for values from (0) to (10)",
    "create table b partition of t for values from (10) to (20)",
    "create table c (id int primary key, n int); insert into c values (21, 0)",
    "insert into t values (1, 0), (2, 0), (11, 0)",
]
ATTACH = "alter table t attach partition c for values from (20) to (30)"
NEW_PARTITION = "create table d partition of t for values from (30) to (40)"
LEAVE, JOIN = "alter publication {name} drop table t", "alter publication {name} add table t"
UPDATE = "update t set n = 9 where id = 1"

ROW_FILTER = "alter publication {name} set table t where (id > 1)"
UNREPORTED = {
    "alter using": (PLAIN, "alter table t alter n type int using n * 100"),
    "enum label": (PLAIN, "alter type mood rename value 'glad' to 'happy'"),
    "column renamed back": (
        PLAIN,
        "alter table t rename n to x",
        "update t set x = 9",
        "alter table t rename x to n",
    ),
    "left and joined": (PLAIN, LEAVE, UPDATE, JOIN),
    "left": (PLAIN, LEAVE, UPDATE),
    **({"filtered": (PLAIN, ROW_FILTER, UPDATE)} if postgres_version() >= 15 else {}),
    "only inserts": (PLAIN, "alter publication {name} set (publish = 'insert')", UPDATE),
    "publication dropped": (PLAIN, "drop publication {name}", UPDATE),
    "replaced": (PLAIN, "alter table t rename to old", "create table t (like old including all)"),
    "attached": (PARTITIONED, ATTACH),
    "filled and attached at once": (
        PARTITIONED,
        f"drop table c; create table c (like t including all); insert into c values (22, 0); {ATTACH}",
    ),
    "detached": (PARTITIONED, "alter table t detach partition b"),
    "truncated alone": (PARTITIONED, "truncate b"),
    "attached again": (
        PARTITIONED,
        "alter table t detach partition b",
        "update b set n = 5",
        "alter table t attach partition b for values from (10) to (20)",
    ),
    "added and dropped": (PARTITIONED, NEW_PARTITION, "insert into t values (31, 0)", "drop table d"),
    "new and truncated": (PARTITIONED, NEW_PARTITION, "insert into t values (31, 0)", "truncate d"),
}
HARMLESS = {
    "vacuum full": (PLAIN, "vacuum full t"),
    "truncate": (PLAIN, "truncate t", "insert into t values (1, 1, null)"),
    "a default, an index": (PLAIN, "alter table t alter n set default 3", "create index on t (n)", "analyze"),
    "new partition": (PARTITIONED, NEW_PARTITION, "insert into t values (31, 0)", "vacuum freeze"),
    "empty partition attached": (PARTITIONED, "drop table c; create table c (like t including all)", ATTACH),
}


def change(shop, setup, *statements):
    shop.sql(*setup)
    shop.lands(REPLICA, LOG)
    shop.run()
    ((name,),) = shop.sql("select pubname from pg_publication")
    shop.sql(*(statement.format(name=name) for statement in statements))
    shop.run()
    assert_equal(shop)


def copies(shop):
    return shop.query("select count(distinct _load_id) from log where _position like '%:0000000000'")[0][0]


@pytest.mark.parametrize("case", UNREPORTED)
def test_a_table_is_copied_once_after_a_change_that_the_wal_lacks(shop, case):
    change(shop, *UNREPORTED[case])
    assert "log: warning: the source's log lacks changes of public.t" in shop.output
    assert shop.query(
        "select id, n from log where _op = 'copy' and _position = (select max(_position) from log) order by 1"
    ) == shop.sql("select id, n from t order by 1")
    shop.sql("update t set n = -1 where id = 1")
    shop.run()
    assert_equal(shop)
    assert copies(shop) == 2


@pytest.mark.parametrize("case", HARMLESS)
def test_a_schema_change_that_alters_no_rows_needs_no_copy(shop, case):
    change(shop, *HARMLESS[case])
    assert (copies(shop), "copied again" in shop.output) == (1, False)


def test_a_truncate_of_all_partitions_empties_a_large_replica(shop):
    more = [NEW_PARTITION.replace("(40)", "(900)"), "insert into t select generate_series(30, 500), 0"]
    change(shop, PARTITIONED + more, "truncate t", "insert into t values (1, 1)")


def test_a_change_is_still_found_after_a_run_that_saw_it_has_failed(shop):
    shop.sql(*PLAIN)
    shop.lands(REPLICA | {"columns": {"n": {"type": "TINYINT"}}})
    shop.run()
    shop.sql("alter table t alter n type int using n * 40")
    shop.fails(65)
    shop.sql("delete from t where id = 4")
    shop.run()
    assert_equal(shop)


def test_a_table_and_its_partition_need_a_load_each(shop):
    shop.sql(*PARTITIONED)
    partition = REPLICA | {"name": "a"}
    shop.lands(REPLICA, partition)
    assert "a is a partition of t, and" in shop.fails(78)
    loads = {"A_Shop": REPLICA, "B_Shop": partition}
    shop.site.configure(
        {name: {"connection": shop.connection, "entities": [entity]} for name, entity in loads.items()}
    )
    for statement in ("select", UPDATE):
        shop.sql(statement)
        for load in loads:
            shop.site.ok("run", load)
    assert_equal(shop)
    assert_equal(shop, "a")
