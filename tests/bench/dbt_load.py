"""What freshet adds to a dbt run of 200 models: the time of `freshet run`, less the time of dbt itself."""

import statistics
import tempfile
import time
from pathlib import Path

from measuring import report

from harness.dbt import DBT, Project
from harness.lake import sqlite
from harness.postgres import unprivileged_folder
from harness.site import Site

MODELS = 200
REPEATS = 3
# dbt's own time varies by more than the target, so each run measures both.
TIMED_DBT = f"""#!/bin/bash
start=$EPOCHREALTIME
{DBT} "$@" || exit
echo "$start $EPOCHREALTIME" >../timing
"""


def make_project(site):
    project = Project(site)
    project.write("timed", TIMED_DBT)
    (project.folder / "timed").chmod(0o755)
    for n in range(MODELS):
        parent = "source('staging_shop', 'orders')" if n < 10 else f"ref('model_{n - 10}')"
        project.models(**{f"model_{n}": "select id from {{ " + parent + " }}"})
    columns = [{"name": "id", "description": "The order", "data_tests": ["not_null"]}]
    project.describe(
        sources=[{"name": "staging_shop", "tables": [{"name": "orders"}]}],
        models=[{"name": f"model_{n}", "columns": columns} for n in range(MODELS)],
    )
    return project


def time_one_run(site):
    began = time.perf_counter()
    run = site.spawn("run", "A_Marts")
    output = run.communicate()
    whole = time.perf_counter() - began
    assert run.returncode == 0, output
    start, end = map(float, site.lines("timing")[0].split())
    return end - start, whole - (end - start)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=unprivileged_folder()) as folder:
        site = Site(Path(folder))
        try:
            sqlite(site.config / "shop.db", "create table orders as select 1 as id")
            shop = {"connection": {"type": "sqlite", "path": "shop.db"}, "entities": [{"name": "orders"}]}
            site.configure({"A_Shop": shop, "A_Marts": make_project(site).load_file(program="dbt/timed")})
            site.ok("run", "A_Shop")
            own, added = zip(*(time_one_run(site) for _ in range(REPEATS)), strict=True)
            report(
                f"dbt, {MODELS} models and {MODELS} tests, median of {REPEATS}", statistics.median(own), "s"
            )
            report("added by freshet, median", statistics.median(added), "s", 0.5)
            report("added by freshet, slowest", max(added), "s")
        finally:
            site.close()
