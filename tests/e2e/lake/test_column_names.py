"""`column_names: snake_case`."""

import re

from harness.dbt import Project
from harness.docs import page
from harness.lake import METADATA, on
from harness.vault import students

SNAKE_CASE = {"column_names": "snake_case"}


def names_in(shop, table="t"):
    return [row[0] for row in shop.query(f"describe select * exclude ({METADATA}) from {table}")]


@on("postgres", "mysql")
def test_a_table_lands_in_snake_case_and_keys_may_use_either_name(shop):
    table = """t ("OrderID" int primary key, "Updated At" timestamp null, "EMail" text, "PassWord" text,
                  "Tax %" int)"""
    shop.sql("create table " + (table.replace('"', "`") if shop.kind == "mysql" else table))
    shop.sql("insert into t values (1, '2025-01-01', 'a@b.c', 'x', 1), (2, '2025-01-02', 'd@e.f', 'y', 2)")
    entity = {"name": "t", "extract": "incremental", "cursor": "Updated At", "primary_key": "order_id"}
    columns = {"e_mail": {"mask": {"keep_last": 1}}, "PassWord": {"exclude": True}}
    checks = [{"not_null": "Tax %"}, {"expression": "taxx > 0"}]
    shop.lands(entity | {"deletes": "scan", "columns": columns, "checks": checks}, file=SNAKE_CASE)
    shop.run()
    assert names_in(shop) == ["order_id", "updated_at", "e_mail", "taxx"]
    shop.sql("insert into t values (3, '2025-01-03', 'g@h.i', 'z', 3)")
    assert (shop.run()["read"], shop.query("select e_mail from t where order_id = 3")) == (2, [("****i",)])


def test_captured_tables_and_their_vault_keep_their_rows_when_snake_case_is_turned_on(shop, vault):
    shop.sql('create table t (id int, "RowNo" int primary key, "HomeTown" text)')
    entities = [
        {"name": "t", "extract": "cdc", "primary_key": "RowNo"},
        {"name": "log", "table": "t", "extract": "cdc", "write": "append"},
    ]
    vault.builds(students(), *entities)
    vault.land("insert into t values (1, 1, 'Lima')")
    vault.run()
    vault.builds(students(), *(entity | SNAKE_CASE for entity in entities))
    vault.land()
    vault.land("""update t set "HomeTown" = 'Quito'""")
    assert shop.query("select row_no, home_town from t") == [(1, "Quito")]
    assert shop.query("select home_town, _op from log order by _position") == [
        ("Lima", "copy"),
        ("Quito", "update"),
    ]
    vault.run()
    assert vault.history("HomeTown") == [(1, "Lima"), (1, "Quito")]


def test_files_that_spell_a_column_differently_land_in_one_column(folder):
    folder.put("a.csv", "Order ID,Ship-To\n1,Lima\n")
    folder.put("b.jsonl", '{"orderId": "2", "shipTo": "Quito"}\n')
    folder.takes(extract="incremental", write="merge", primary_key="Order ID", deletes="scan", **SNAKE_CASE)
    folder.run()
    (folder.folder / "a.csv").unlink()
    assert folder.changed() == (0, 0, 1)
    assert folder.values("order_id, ship_to") == [("2", "Quito")]


def test_two_columns_that_become_one_fail_and_are_both_named(shop):
    shop.sql('create table t ("Order ID" int, "OrderID" int)', "insert into t values (1, 2)")
    shop.lands({"name": "t", "columns": {"OrderID": {"exclude": True}}} | SNAKE_CASE)
    assert "both 'Order ID' and 'OrderID', which are both order_id in snake_case" in shop.fails(78)
    shop.lands({"name": "t", "columns": {"order_id_2": {"from": "OrderID"}}} | SNAKE_CASE)
    shop.run()
    assert shop.query("select order_id, order_id_2 from t") == [(1, 2)]


def test_two_columns_of_a_file_that_become_one_fail_and_are_both_named(folder):
    folder.put("a.csv", "Order ID,OrderID\n1,2\n")
    folder.put("a.json", '[{"Order ID": 1, "OrderID": 2}]')
    folder.lands(
        *({"name": kind, "path": f"a.{kind}", "settle_seconds": 0} for kind in ("csv", "json")),
        file=SNAKE_CASE,
    )
    assert ["both 'Order ID' and 'OrderID'" in problem for problem in folder.problems().values()] == [
        True,
        True,
    ]


def test_the_example_of_the_guide_from_dlt_runs(shop):
    site = shop.site
    for name, text in re.findall(r"```yaml\n# (\S+\.yml)\n(.*?)```", page("moving-in.md"), re.DOTALL):
        site.write(name, text)
    Project(site)
    assert site.ok("validate", "--strict") == "valid: 2 loads\n"
    shop.sql("""create table "Orders" as select 7 as "OrderID", now() as "UpdatedAt" """)
    site.ok("run", "Sales_Shop", environment={"SHOP_DSN": site.environment["SHOP"]})
    assert shop.lake("sql", "select order_id from shop.orders") == [{"order_id": 7}]
