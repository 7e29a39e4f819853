"""small_tables.py [together|growing|changed|night]: docs/performance.md has the method."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

from aged_lake import add_a_year
from loaders import PEERS, REPEATS, Loader, workbench
from measuring import cpu_seconds_with_ended_children, report

from harness.lake import stock_duckdb

LOADS_TOGETHER = [int(count) for count in os.environ.get("TOGETHER", "8,32").split(",")]
TABLES_IN_THE_LAKE = int(os.environ.get("TABLES", 5_000))
LOADS_IN_A_NIGHT = int(os.environ.get("LOADS", 100))
LOADS_FOR_DLT = 4
ROWS_IN_A_TABLE = 200
SOURCE_TABLES = 50


class Estate:
    """Loads that each land the first tables of the shop in a schema of their own, in a new lake."""

    def __init__(self, shop, folder, tables_by_load):
        self.shop, self.loader = shop, Loader("freshet", shop, folder)
        self.tables_by_load = tables_by_load
        connection = {"type": "postgres", "dsn": "${env:SHOP}"}
        self.loader.site.configure(
            {
                f"A_{load}": {
                    "connection": connection,
                    "entities": [{"name": f"t{n}"} for n in range(tables)],
                }
                for load, tables in tables_by_load.items()
            },
            lease=600,
            max_concurrent=max(LOADS_TOGETHER),
        )

    def run(self, loads, at_once=1):
        """The seconds that they take, and the seconds of CPU in freshet and in Postgres."""
        site, waiting, running = self.loader.site, list(loads), {}
        began, cpu_before = time.perf_counter(), self.cpu_seconds()
        # Each run is two children: `freshet run`, and its supervisor, which is detached and so comes here.
        for _ in range(2 * len(waiting)):
            while waiting and len(running) < at_once:
                process = site.spawn(
                    "run", f"A_{waiting.pop(0)}", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
                )
                running[process.pid] = process
            pid, status = os.wait()
            if pid in running:
                running.pop(pid).returncode = status
                assert status == 0, site.ok("runs")
        return time.perf_counter() - began, self.cpu_seconds() - cpu_before

    def cpu_seconds(self):
        own = os.times()
        server = cpu_seconds_with_ended_children(self.shop.server.process.pid)
        return own.children_user + own.children_system + server

    def check(self, load):
        last = f"t{self.tables_by_load[load] - 1}"
        digest = "select count(*), sum(customer) from {}"
        assert self.loader.query(digest.format(f"lake.staging_{load}.{last}")) == self.shop.sql(
            digest.format(last)
        )

    def add_other_tables(self, count):
        """As loads would have left them, but in a hundredth of the commits."""
        with stock_duckdb() as duck:
            duck.execute(self.loader.attach("data_inlining_row_limit 0"))
            duck.execute("create temp table sample as from lake.staging_first.t0")
            for schema in range(count // 50):
                tables = (f"create table lake.other{schema}.t{n} as from sample" for n in range(50))
                begin, commit = (
                    ("begin;" if schema == 0 else ""),
                    ("commit" if schema == count // 50 - 1 else ""),
                )
                duck.execute(f"{begin} create schema lake.other{schema}; {'; '.join(tables)}; {commit}")


def change(shop):
    shop.sql(
        "; ".join(f"update t{n} set customer = customer + 1 where id <= 20" for n in range(SOURCE_TABLES))
    )


def medians(samples):
    return [statistics.median(values) for values in zip(*samples, strict=True)]


def compare(what, figures, against, target):
    print(
        f"{what}: {figures[0]:.2f} s against {against[0]:.2f} s; "
        f"CPU {figures[1]:.2f} s against {against[1]:.2f} s"
    )
    report("  ratio of the times", figures[0] / against[0], "", target)


def together(shop, folder):
    log = shop.server.folder / "log"
    for count in LOADS_TOGETHER:
        loads = {f"s{number}": 15 for number in range(count)}
        in_turn, at_once = Estate(shop, folder, loads), Estate(shop, folder, loads)
        for what in ("new", "changed"):
            change(shop)
            collisions = log.read_text().count("duplicate key")
            compare(
                f"{count} loads of 15 {what} tables, together",
                at_once.run(loads, count),
                in_turn.run(loads),
                1,
            )
            print(f"  {log.read_text().count('duplicate key') - collisions} collisions")
            at_once.check("s0")


def growing(shop, folder):
    """The small and the large lake take turns."""
    loads = {"first": 1} | {f"new{number}": 50 for number in range(min(REPEATS, 3))}
    small, large = Estate(shop, folder, loads), Estate(shop, folder, loads)
    for estate in (small, large):
        estate.run(["first"])
    large.add_other_tables(TABLES_IN_THE_LAKE)
    unrelated = []
    for _ in range(2 * REPEATS):
        change(shop)
        unrelated.append((large.run(["first"]), small.run(["first"])))
    new = [(large.run([load]), small.run([load])) for load in list(loads)[1:]]
    for what, samples in (("1 changed table", unrelated), ("50 new tables", new)):
        compare(
            f"{what}, beside {TABLES_IN_THE_LAKE:,} others", *map(medians, zip(*samples, strict=True)), 1.2
        )
    large.check("first")
    large.check("new0")


def changed(shop, folder):
    estate = Estate(shop, folder, {"forty": 40, "one": 1})
    estate.run(["forty", "one"])
    samples = []
    for _ in range(REPEATS):
        change(shop)
        samples.append((estate.run(["forty"]), estate.run(["one"])))
    compare("40 changed tables against 1", *map(medians, zip(*samples, strict=True)), 4)
    estate.check("forty")


def night(shop, folder):
    """dlt lands only a few of the loads, in turns with freshet, and its lake stays that small."""
    loads = [f"s{number}" for number in range(LOADS_IN_A_NIGHT)]
    estate, dlt = Estate(shop, folder, dict.fromkeys(loads, 10)), Loader("dlt", shop, folder)

    def with_dlt(load):
        began, cpu_before = time.perf_counter(), estate.cpu_seconds()
        peer = [
            sys.executable,
            Path(PEERS, "dlt_small_tables.py"),
            load,
            shop.address,
            dlt.catalog,
            dlt.folder / "data",
        ]
        subprocess.run(peer, env=dlt.environment, check=True)
        return time.perf_counter() - began, estate.cpu_seconds() - cpu_before

    def in_control_database(statement):
        return shop.server.sql(urlsplit(estate.loader.catalog).path[1:], statement)

    for what in ("first", "second"):
        change(shop)
        ((snapshot,),) = in_control_database("select max(snapshot_id) from ducklake.ducklake_snapshot")
        own, other = [], []
        for part in range(LOADS_FOR_DLT):
            own.append(estate.run(loads[part::LOADS_FOR_DLT]))
            other.append(with_dlt(loads[part]))
        whole = [sum(values) for values in zip(*own, strict=True)]
        scaled = [statistics.mean(values) * len(loads) for values in zip(*other, strict=True)]
        compare(f"The {what} night of {len(loads)} loads against dlt", whole, scaled, 0.2)
        estate.check(loads[-1])
        assert dlt.query("select sum(customer) from lake.s0.t9") == shop.sql("select sum(customer) from t9")

    add_a_year(in_control_database, snapshot)
    change(shop)
    compare("A night after a year against the second", estate.run(loads), whole, 1.2)
    estate.check(loads[-1])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (together, growing, changed, night)}
    with workbench(ROWS_IN_A_TABLE, "--max_connections=400") as (source, work_folder):
        source.sql("; ".join(f"create table t{n} as table orders" for n in range(SOURCE_TABLES)))
        for name in sys.argv[1:] or parts:
            parts[name](source, work_folder)
