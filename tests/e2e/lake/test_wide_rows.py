"""Rows of which DuckDB cannot hold its usual 2,048 land all the same."""

import pytest

from harness.lake import incremental, on

# DuckDB gets 200 MiB, which 2,048 of these rows all but fill.
LITTLE_MEMORY = {"loads": {"A_Shop": {"memory_limit_mb": 400}}}
ROWS = 2100
BYTES = 98_304
READ_AGAIN = "read again, a few at a time"


def fill(shop):
    numbers = (
        "with recursive d(n) as (select 0 union all select n + 1 from d where n < 99) "
        f"select a.n * 100 + b.n as n from d as a, d as b where a.n * 100 + b.n < {ROWS}"
    )
    text = f"n || printf('%.*c', {BYTES}, 'x')" if shop.kind == "sqlite" else f"n || repeat('x', {BYTES})"
    shop.sql(
        "create table t (id int, day date, at timestamp, v text)",
        f"insert into t select n, '2025-01-01', '2025-01-01 00:00:00', {text} from ({numbers}) as numbers",
    )


def summary(query, condition="true"):
    return [
        tuple(row)
        for row in query(f"select id, length(v), substr(v, 1, 8) from t where {condition} order by 1, 2")
    ]


@on("postgres", "sqlite")
def test_a_table_of_wide_rows_lands_and_is_found_unchanged(shop):
    fill(shop)
    shop.lands({"name": "t"}, **LITTLE_MEMORY)
    assert shop.changed() == (ROWS, 0, 0)
    assert summary(shop.query) == summary(shop.sql)
    if shop.kind == "postgres":
        assert shop.changed() == (0, 0, 0)


def test_a_merge_of_wide_rows_finds_updates_inserts_and_deletes(shop):
    fill(shop)
    shop.lands(incremental("merge", deletes="scan", keep_deleted=True), **LITTLE_MEMORY)
    shop.run()
    shop.sql(
        "update t set v = v || 'y' where id >= 10",
        "delete from t where id = 3",
        "insert into t values (-1, '2025-01-01', '2025-01-01', null)",
    )
    assert shop.changed() == (1, ROWS - 10, 1)
    assert READ_AGAIN in shop.output
    assert summary(shop.query, "_deleted_at is null") == summary(shop.sql)
    assert summary(shop.query, "_deleted_at is not null") == [(3, BYTES + 1, "3xxxxxxx")]


@pytest.mark.parametrize(
    ("entity", "changed"),
    [
        (incremental("append"), (1, 0, 0)),
        (incremental("replace_partition", partition_by="day"), (ROWS + 1, 0, ROWS)),
    ],
    ids=["append", "replace_partition"],
)
def test_a_second_copy_of_a_wide_row_is_found(shop, entity, changed):
    fill(shop)
    shop.lands(entity, **LITTLE_MEMORY)
    shop.run()
    shop.sql("insert into t select * from t where id = 7")
    assert shop.changed() == changed
    assert summary(shop.query) == summary(shop.sql)


def test_a_late_row_is_found_among_wide_rows(shop):
    fill(shop)
    shop.sql("create table late as select * from t where id = 2", "delete from t where id = 2")
    shop.lands(incremental("append", cursor="id"), **LITTLE_MEMORY)
    shop.run()
    shop.sql("insert into t select * from late")
    assert shop.changed() == (1, 0, 0)
    assert READ_AGAIN in shop.output


def test_wide_rows_from_postgres_have_the_same_values_as_narrow_ones(shop):
    fill(shop)
    shop.sql(
        r"""create table typed as select
                true as yes, '\x00ff5c'::bytea as bytes, 0.1::real as small, 'NaN'::float8 as large,
                -12.50::numeric(9, 2) as amount, 'infinity'::date as never, '23:59:59.999999'::time as late,
                '1900-01-01 00:00:00.5Z'::timestamptz as instant, gen_random_uuid() as uid,
                '1 day'::interval as span, '0044-03-15 BC'::date as ides,
                '0001-01-01 00:00+14'::timestamptz as zero,
                array['a,"b"', null, 'NULL', '', '[\'] as texts,
                array[1e308, 'NaN', null]::float8[] as numbers,
                array[true, false] as flags, '{}'::int[] as nothing, null::uuid[] as absent"""
    )
    wide = {"name": "wide", "query": "select * from t, typed"}
    shop.lands(wide, {"name": "typed"}, **LITTLE_MEMORY)
    shop.run()
    assert f"wide: its rows need too much memory, so they are {READ_AGAIN}" in shop.output
    assert shop.output.count(READ_AGAIN) == 1
    columns = ", ".join(f"{name}::varchar" for name, *_ in shop.query("describe typed")[:-3])
    assert shop.query(f"select distinct {columns} from wide") == shop.query(f"select {columns} from typed")


def test_a_file_of_wide_rows_lands(folder):
    folder.put("t.csv", "id,v\n" + "".join(f"{n},{n}{'x' * BYTES}\n" for n in range(ROWS)))
    folder.lands({"name": "t", "path": "*", "settle_seconds": 0}, **LITTLE_MEMORY)
    folder.run()
    assert folder.query("select count(*), min(length(v)) from t") == [(ROWS, BYTES + 1)]
