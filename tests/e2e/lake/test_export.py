"""`freshet export`. tests/e2e/standards gives the same exports to the tools that read them."""

import yaml

from harness.standards import AWKWARD, by_name, run_webshop, webshop


def contract(site, *arguments):
    return yaml.safe_load(site.ok("export", "odcs", *arguments))


def test_contracts_and_dbt_sources_describe_what_has_landed(site, postgres):
    webshop(site, postgres)
    run_webshop(site)

    shop = contract(site, "A_Shop", "--contract-version", "2.10")
    assert (shop["id"], shop["version"], shop["domain"], shop["tags"]) == ("A_Shop", "2.10", "A", ["sales"])
    assert shop["team"]["members"] == [{"username": "shop-data@example.org", "role": "owner"}]
    promises = {entry["property"]: (entry["value"], entry.get("unit")) for entry in shop["slaProperties"]}
    assert promises["latency"] == (30, "h")
    assert promises["frequency"] == (1590, "minutes")
    assert promises["timeOfAvailability"] == ("07:00", None)

    customers, orders = shop["schema"]
    assert (customers["physicalName"], customers["description"]) == ("staging_shop.customers", AWKWARD)
    columns = by_name(customers["properties"])
    assert columns["id"] == {
        "name": "id",
        "logicalType": "integer",
        "physicalType": "bigint",
        "primaryKey": True,
        "primaryKeyPosition": 1,
    }
    assert (columns["name"]["classification"], columns["name"]["unique"]) == ("pii", True)
    assert columns["email"]["customProperties"] == [{"property": "mask", "value": "hash"}]
    assert (columns["labels"]["logicalType"], columns["seen"]["logicalType"]) == ("array", "timestamp")

    columns = by_name(orders["properties"])
    assert columns["id"]["required"]
    assert columns["status"]["quality"][0]["severity"] == "warning"
    assert columns["no"]["quality"][0]["arguments"] == {"validValues": [1, 2]}
    assert columns["total"]["logicalTypeOptions"] == {"minimum": 0, "maximum": 99.5}
    assert [rule.get("metric") or rule["implementation"] for rule in orders["quality"]] == [
        "duplicateValues",
        {"expression": "total >= 0"},
        "rowCount",
        {"row_count": {"max_growth_percent": 300}},
        {"sql": "select *\nfrom orders where id < 0"},
    ]

    hub = by_name(contract(site, "A_Vault")["schema"])["hub_order"]
    assert by_name(hub["properties"])["hk_order"]["primaryKey"]
    assert list(by_name(contract(site, "A_Mart")["schema"])) == ["public.mart", "dw.totals"]

    sources = by_name(yaml.safe_load(site.ok("export", "dbt-sources"))["sources"])
    assert {name: list(by_name(source["tables"])) for name, source in sources.items()} == {
        "raw_vault": ["hub_order", "sat_order", "sat_order_current", "sat_order_history"],
        "staging_shop": ["customers", "orders"],
    }
    assert sources["staging_shop"]["database"] == "lake"
    orders = by_name(sources["staging_shop"]["tables"])["orders"]
    assert orders["config"] == {
        "tags": ["sales"],
        "meta": {"load": "A_Shop", "owner": "shop-data@example.org"},
    }
    assert by_name(orders["columns"])["total"]["data_type"] == "decimal(9,2)"
    history = by_name(sources["raw_vault"]["tables"])["sat_order_history"]
    assert history["columns"][-1]["name"] == "load_end_date"


def test_before_the_first_landing_a_contract_has_only_the_columns_of_the_load_file(site, postgres):
    webshop(site, postgres)
    site.ok("migrate")
    result = site.call("export", "odcs", "A_Shop")
    assert "staging_shop.customers has not landed yet" in result.stderr
    assert set(by_name(yaml.safe_load(result.stdout)["schema"][0]["properties"])) == {"id", "email", "name"}

    assert "no table has landed" in site.refused(1, "export", "dbt-sources")
    assert "which load?" in site.refused(2, "export", "odcs")
    assert "A_Shop" in site.refused(2, "export", "odcs", "A_Shpo")
    assert "takes no load" in site.refused(2, "export", "dbt-sources", "A_Shop")
