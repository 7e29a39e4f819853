"""Every type of each source, at its extremes."""

from harness.postgres import postgres_version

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
    **({"numeric(3,-2)": ["99900"]} if postgres_version() >= 15 else {}),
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
    "text[]": [
        ("{a,b}", "[a, b]"),
        (r"""{"a,\"b\\",NULL,"NULL",it's,""}""", r"""['a,"b\\', NULL, 'NULL', 'it\'s', '']"""),
    ],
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


def create_table(shop):
    if shop.kind == "postgres":
        shop.sql(
            "create type mood as enum ('sad')",
            "create type pair as (a int, b int)",
            "create domain positive as int",
        )
    columns = ", ".join(f"v{place} {kind}" for place, kind in enumerate(TYPES[shop.kind]))
    shop.sql(f"create table t (id int primary key, {columns})")


def columns_too_long_for_a_decimal(shop):
    kinds = {"postgres": ["numeric", "numeric(50,2)"], "mysql": ["decimal(65,30)"]}.get(shop.kind, [])
    return {f"v{list(TYPES[shop.kind]).index(kind)}": {"type": "VARCHAR"} for kind in kinds}


def fill_table(shop):
    """Returns what `landed` must give."""
    expected = []
    for row in range(6):
        cells = [values[row] if row < len(values) else None for values in TYPES[shop.kind].values()]
        pairs = [cell if isinstance(cell, tuple) else (cell, cell) for cell in cells]
        texts = ["null" if text is None else literal(shop, text) for text, _ in pairs]
        shop.sql(f"insert into t values ({row}, {', '.join(texts)})")
        expected.append(dict(zip(TYPES[shop.kind], (shown for _, shown in pairs), strict=True)))
    return expected


def landed(shop, table):
    rows = shop.query(f"select columns('^v')::varchar from {table} order by id")
    return [dict(zip(TYPES[shop.kind], row, strict=True)) for row in rows]
