"""Every type of each source, at its extremes, arrives equal; or the load fails and names it."""

import pytest

from harness.lake import on

LONG = "é" * 40_000

# The type; then pairs of what is stored, and how the lake's value reads as text. One text stands for both.
POSTGRES = {
    "boolean": ["true", "false"],
    "smallint": ["-32768", "32767"],
    "integer": ["-2147483648", "2147483647"],
    "bigint": ["-9223372036854775808", "9223372036854775807"],
    "real": ["3.4028235e+38", "1e-45", ("NaN", "nan")],
    "double precision": ["0.30000000000000004", "5e-324", ("-Infinity", "-inf"), ("NaN", "nan")],
    "numeric": [
        "12345678901234567890.123456",
        "NaN",
        "Infinity",
        "0.000000000000000000000000000000000000000001",
    ],
    "numeric(38,10)": ["-9999999999999999999999999999.9999999999"],
    "numeric(4,2)": ["-0.01", "99.99"],
    "numeric(50,2)": ["123456789012345678901234567890123456789012345678.90"],
    "numeric(3,-2)": ["99900"],
    "text": ["", " a'\\\"\n😀 ", LONG],
    "char(4)": [("a", "a   ")],
    "bytea": [("\\x00ff41", "\\x00\\xFFA"), ""],
    "date": ["0001-01-01", "1753-01-01", "9999-12-31", "infinity", ("4713-01-01 BC", "4713-01-01 (BC)")],
    "time": ["00:00:00.000001", "24:00:00"],
    "timetz": ["10:00:00.5+05:45"],
    "timestamp": ["0001-01-01 00:00:00", "9999-12-31 23:59:59.999999", "-infinity"],
    "timestamptz": [("2025-01-05 10:00:00.000001+05:45", "2025-01-05 04:15:00.000001+00"), "infinity"],
    "interval": ["1 year 2 mons -3 days +00:00:01.000001"],
    "uuid": ["ffffffff-ffff-ffff-ffff-ffffffffffff", "00000000-0000-0000-0000-000000000000"],
    "json": ['{"a": 1.10,  "a": 2}'],
    "jsonb": ['{"a": 12345678901234567890.10}'],
    "inet": ["10.0.0.1", "::1/64"],
    "bit(3)": ["101"],
    "xml": ["<a>b</a>"],
    "point": ["(0.1,0.30000000000000004)"],
    "int4range": ["[1,5)"],
    "integer[]": [("{1,NULL}", "[1, NULL]"), ("{}", "[]")],
    "text[]": [("{a,b}", "[a, b]")],
    "numeric[]": ["{NaN,1.10}"],
    "mood": ["sad"],
    "pair": ["(,)"],
    "positive": ["5"],
}
MYSQL = {
    "tinyint(1)": ["2", "-128"],
    "tinyint unsigned": ["255"],
    "smallint unsigned": ["65535"],
    "mediumint": ["-8388608"],
    "int unsigned zerofill": ["4294967295", "7"],
    "bigint": ["-9223372036854775808"],
    "bigint unsigned": ["18446744073709551615"],
    "decimal(10,2) unsigned": ["99999999.99"],
    "decimal(38,0)": ["-99999999999999999999999999999999999999"],
    "decimal(65,30)": ["12345678901234567890123456789012345.000000000000000000000000000001"],
    "float": ["1.2345678", "3.4028233e+38"],
    "double": ["0.30000000000000004", "1.7976931348623157e+308"],
    "bit(1)": [("\x01", "true")],
    "bit(16)": [("AB", "16706")],
    "date": ["0001-01-01", "1753-01-01", "9999-12-31", ("0000-00-00", None)],
    "datetime(6)": ["9999-12-31 23:59:59.999999", ("0000-00-00 00:00:00", None)],
    "timestamp(6) null": [("2025-01-05 10:00:00.000001", "2025-01-05 18:00:00.000001+00")],
    "time(6)": ["-838:59:58.999999"],
    "year": ["2155"],
    "longtext": ["", " a'\\\"\n\0😀 ", LONG],
    "varchar(3) character set latin1 collate latin1_bin": ["é"],
    "varbinary(3)": [("\0A", "\\x00A")],
    "json": ['{"a": 1.10}'],
    "enum('x','y')": ["y"],
    "set('x','y')": ["x,y"],
    "uuid": ["123e4567-e89b-12d3-a456-426655440000"],
}
SQLITE = {
    "integer": ["-9223372036854775808", "9223372036854775807"],
    "real": ["0.30000000000000004", "1e+300", ("1e999", "inf")],
    "text": ["", "01234", " a'\\\"\n😀 ", LONG],
    "blob": ["abc"],
    "boolean": [("1", "true")],
    "decimal(6,2)": [("1234.5", "1234.50")],
    "date": ["0001-01-01", "1753-01-01", "9999-12-31"],
    "datetime": [("2025-01-05T10:00:00.000001Z", "2025-01-05 10:00:00.000001")],
    "numeric": ["9007199254740993"],
    "": ["anything"],
}
ODBC = {
    kind: POSTGRES[kind]
    for kind in ["smallint", "bigint", "numeric(38,10)", "numeric(4,2)", "text", "bytea", "uuid"]
} | {
    "real": ["3.4028235e+38"],
    "double precision": ["0.30000000000000004"],
    "numeric": ["12345678901234567890.123456"],
    "date": ["0001-01-01", "1753-01-01", "9999-12-31"],
    "time": ["01:02:03.123456"],
    "timestamp": ["0001-01-01 00:00:00", "9999-12-31 23:59:59.999999"],
}
TYPES = {"postgres": POSTGRES, "mysql": MYSQL, "sqlite": SQLITE, "odbc": ODBC}


def literal(shop, text):
    return "'" + (text.replace("\\", "\\\\") if shop.kind == "mysql" else text).replace("'", "''") + "'"


@on()
def test_d10_d14_d18_every_type_arrives_equal(shop):
    types = TYPES[shop.kind]
    if shop.kind == "postgres":
        shop.sql(
            "create type mood as enum ('sad')",
            "create type pair as (a int, b int)",
            "create domain positive as int",
        )
    shop.sql(f"create table t (id int, {', '.join(f'v{place} {kind}' for place, kind in enumerate(types))})")
    expected = []
    for row in range(6):
        cells = [values[row] if row < len(values) else None for values in types.values()]
        pairs = [cell if isinstance(cell, tuple) else (cell, cell) for cell in cells]
        texts = ["null" if text is None else literal(shop, text) for text, _ in pairs]
        shop.sql(f"insert into t values ({row}, {', '.join(texts)})")
        expected.append(dict(zip(types, (shown for _, shown in pairs), strict=True)))

    # As a whole file, and then row by row.
    merged = {"name": "merged", "write": "merge", "primary_key": "id"}
    shop.lands(merged | {"query": "select * from t where id = 5"})
    shop.run()
    shop.lands({"name": "t"}, merged | {"table": "t"})
    assert shop.changed() == (5, 0, 0)
    for name in ("t", "merged"):
        landed = shop.query(f"select columns('^v')::varchar from {name} order by id")
        assert [dict(zip(types, row, strict=True)) for row in landed] == expected
    assert shop.run()["snapshot"] is None
    assert shop.site.ok("lake", "reconcile", "A_Shop").count("equals") == 2
    assert ("has 1 zero date, read as NULL" in shop.output) == (shop.kind == "mysql")


@pytest.mark.parametrize(
    ("shop", "kind", "value", "shown"),
    [
        ("postgres", "numeric(5,2)", "NaN", "NaN"),
        ("postgres", "integer[]", "{{1},{2}}", "several dimensions"),
        ("postgres", "timestamp", "294276-01-01 00:00:00", "cannot hold exactly"),
        ("odbc", "numeric(5,2)", "NaN", "'NaN'"),
        ("odbc", "numeric", "0.123456789", "'0.123456789'"),
        ("mysql", "date", "2025-00-01", "'2025-00-01'"),
        ("sqlite", "integer", "1.5", "'1.5'"),
        ("sqlite", "integer", "n/a", "'n/a'"),
        ("sqlite", "date", "2025-01-05 10:00", "'2025-01-05 10:00'"),
        ("sqlite", "datetime", "2025-01-05 10:00:00+02:00", "+02:00'"),
        ("sqlite", "datetime", "2025-01-05 10:00:00.123456789", "789'"),
    ],
    indirect=["shop"],
)
def test_a_value_that_its_type_cannot_hold_fails_and_lands_as_text_when_asked(shop, kind, value, shown):
    shop.sql(f"create table t (amount {kind})", f"insert into t values ('{value}')")
    shop.lands({"name": "t"})
    refusal = shop.fails(65)
    assert "t: error: the column amount holds" in refusal
    assert shown in refusal
    shop.lands({"name": "t", "columns": {"amount": {"type": "varchar"}}})
    shop.run()
    assert shop.rows() == [(value,)]


def test_a_type_that_is_asked_for_rounds_nothing(shop):
    shop.sql("create table t (grade numeric)", "insert into t values (9.5), (7.250)")
    shop.lands({"name": "t", "columns": {"grade": {"type": "DECIMAL(4,2)"}}})
    shop.run()
    assert shop.rows() == [(7.25,), (9.5,)]
    shop.sql("insert into t values (7.255)")
    assert "'7.255', which DECIMAL(4,2) cannot hold exactly" in shop.fails(65)


@on("sqlite")
def test_bytes_that_are_not_text_are_never_made_null(shop):
    shop.sql("create table t (name text)", "insert into t values (cast(x'41f1' as text))")
    shop.lands({"name": "t"})
    assert "is not UTF-8 text" in shop.fails(65)


def test_d11_names_that_the_lake_cannot_tell_apart(shop):
    shop.sql('create table t ("Name" text, name text, _load_id int)', "insert into t values ('a', 'b', 1)")
    shop.lands({"name": "t"})
    assert "'Name', 'name', '_load_id'" in shop.fails(78)
    shop.lands({"name": "t", "columns": {"Name": {"exclude": True}, "_load_id": {"exclude": True}}})
    shop.run()
    assert shop.rows() == [("b",)]


@on("postgres", "mysql", "sqlite", "odbc", "odbc-sqlite")
def test_d19_any_name_lands_under_that_name(shop):
    table, key = 'a"; DROP TABLE x; --', "Año `fiscal' {0}"
    mark = "`" if shop.kind == "mysql" else '"'
    name, column = (mark + text.replace(mark, mark * 2) + mark for text in (table, key))
    shop.sql(
        f"create table {name} ({column} int, rowid int, c0 int, gone int)",
        f"insert into {name} values (1, 7, 1, 1), (2, 7, 2, 2)",
    )
    shop.lands(
        {"name": table, "write": "merge", "primary_key": key, "columns": {key: {"description": "It's"}}}
    )
    shop.run()
    shop.sql(f"update {name} set c0 = 9 where {column} = 2")
    assert shop.changed() == (0, 1, 0)
    rows = shop.lake("sql", 'from staging_shop."a""; DROP TABLE x; --" order by 1')
    assert [(row[key], row["rowid"], row["c0"]) for row in rows] == [(1, 7, 1), (2, 7, 9)]
