"""`freshet try` and its report."""

import json


def tried(site, *arguments, code=0, **options):
    """Returns each load by its name, and each table by its name without the schema."""
    result = site.call("try", *arguments, "--json", **options)
    assert result.returncode == code, result
    loads = json.loads(result.stdout)["loads"]
    tables = {table["table"].split(".")[-1]: table for load in loads for table in load["tables"]}
    return {load["load"]: load for load in loads} | tables


def counts(table):
    return tuple(table[kind] and table[kind]["count"] for kind in ("added", "removed", "changed"))
