"""Adds a batch to a vault with freshet, plain DuckDB and dbt. docs/performance.md has the method."""

import shutil
import sys
from collections import defaultdict
from pathlib import Path

from loaders import IS_QUICK, MERGED, PEERS, REPEATS, ROWS, Loader, report, workbench

from harness.site import BINARY

VAULT = {
    "hubs": {"order": {"key": "id", "from": "A_Shop.orders"}},
    "satellites": {"order": {"parent": "order", "from": "A_Shop.orders"}},
}
SCHEMAS = {"freshet": "raw_vault", "DuckDB": "plain", "dbt": "dbt"}


def build(lake, tool, schema):
    """Each tool builds a vault of its own in the one lake, from the rows of the latest landing."""
    if tool == "freshet":
        lake.configure(MERGED, A_Vault={"vault": VAULT | {"into": schema}})
        return lake.time([BINARY, "run", "A_Vault"])
    run = str(lake.site.runs("A_Shop")[-1]["id"])
    if tool == "DuckDB":
        return lake.time([sys.executable, PEERS / "plain_vault.py", lake.catalog, run, schema])
    project = shutil.copytree(PEERS / "dbt", lake.folder / "dbt", dirs_exist_ok=True)
    lake.environment |= {"DO_NOT_TRACK": "1", "CATALOG": lake.catalog, "LANDED_BY": run}
    return lake.time(
        [Path(sys.executable).parent / "dbt", "run", "--project-dir", project, "--profiles-dir", project]
    )


def measure(rows, tools, repeats):
    samples = defaultdict(list)
    with workbench(rows) as (shop, folder):
        lake = Loader("freshet", shop, folder)
        lake.land(MERGED)
        for repeat in range(1, repeats):
            for tool in ("freshet", "DuckDB"):
                samples["first run", tool].append(build(lake, tool, f"{SCHEMAS[tool]}_{repeat}"))
        for batch in range(repeats + 1):
            if batch > 0:
                shop.change(batch)
                lake.land(MERGED)
            for tool in tools:
                samples["22,000 more" if batch > 0 else "first run", tool].append(
                    build(lake, tool, SCHEMAS[tool])
                )
                counts = lake.query(
                    f"select (select count(*) from lake.{SCHEMAS[tool]}.hub_order), count(*) "
                    f"from lake.{SCHEMAS[tool]}.sat_order"
                )
                assert counts == [(rows + batch * 2_000, rows + batch * 22_000)], (tool, counts)
    return samples


if __name__ == "__main__":
    tools = ["freshet", "DuckDB"]
    first = {("first run", "DuckDB"): 1.5}
    targets = first | {("22,000 more", "DuckDB"): 1.3, ("22,000 more", "dbt"): 1 / 6}
    report(
        f"{ROWS:,} rows, median of {REPEATS}",
        measure(ROWS, tools if IS_QUICK else [*tools, "dbt"], REPEATS),
        targets,
    )
    if not IS_QUICK:
        report(f"{ROWS * 10:,} rows, once", measure(ROWS * 10, tools, 1), first)
