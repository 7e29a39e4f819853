"""Lands the same rows with freshet, plain DuckDB and dlt. docs/performance.md has the method."""

import ctypes
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from harness.lake import EXTENSIONS, stock_duckdb
from harness.postgres import Postgres, url
from harness.site import BINARY, Site

ROWS = int(os.environ.get("ROWS", 2_000_000))
REPEATS = int(os.environ.get("REPEATS", 5))
PR_SET_CHILD_SUBREAPER = 36
PEERS = Path(__file__).parent / "peers"
MERGED = {
    "name": "orders",
    "extract": "incremental",
    "cursor": "updated_at",
    "primary_key": "id",
    "deletes": "never",
}
DIGEST = "select count(*), sum(id), sum(amount), count(*) filter (where status = 'returned') from {}"


def insert_orders(first, last, stamp):
    return f"""
        insert into orders
        select n, n % 50021, n % 99991 / 100.0, (array['new', 'paid', 'sent'])[1 + n % 3], md5(n::text),
               date '2024-01-01' + (n % 365)::int, {stamp}
        from generate_series({first}::bigint, {last}) as n"""


class Shop:
    def __init__(self, server, rows):
        self.server, self.rows, self.database = server, rows, server.new_database()
        self.address = url(server.port, self.database)
        self.sql("""create table orders (id bigint, customer int, amount numeric(12, 2), status text,
                                         note text, day date, updated_at timestamptz)""")
        self.sql(insert_orders(1, rows, "timestamptz '2025-01-01Z' + n * interval '0.1 second'"))
        self.sql("alter table orders add primary key (id); create index on orders (updated_at)")
        self.settle()

    def sql(self, statement):
        return self.server.sql(self.database, statement)

    def settle(self):
        self.sql("vacuum analyze orders")
        self.sql("checkpoint")

    def change(self):
        """20,000 updates, spread over the table, and 2,000 new rows."""
        stamp = "timestamptz '2025-07-01Z' + {} * interval '1 millisecond'"
        self.sql(f"""update orders set status = 'returned', updated_at = {stamp.format("id")}
                     where id % {self.rows // 20_000} = 0""")
        self.sql(insert_orders(self.rows + 1, self.rows + 2_000, stamp.format("n")))
        self.settle()


class Loader:
    """One tool, with a lake of its own."""

    def __init__(self, name, shop, folder):
        self.name, self.shop, self.folder = name, shop, Path(tempfile.mkdtemp(dir=folder))
        self.catalog = url(shop.server.port, shop.server.new_database())
        (self.folder / ".duckdb").mkdir()
        (self.folder / ".duckdb/extensions").symlink_to(EXTENSIONS)
        self.environment = {"HOME": str(self.folder), "RUNTIME__DLTHUB_TELEMETRY": "false"}
        if name == "freshet":
            self.site = Site(self.folder, self.catalog)
            self.environment = self.site.environment = self.site.environment | {"SHOP": shop.address}
            self.land(
                {"name": "first", "query": "select 1 as n"}
            )  # No tool's time includes making the catalog.
            self.configure({"name": "orders"})
        else:
            with stock_duckdb() as duck:
                duck.execute(self.attach(f"data_path '{self.folder}/data/'"))

    def configure(self, entity):
        connection = {"type": "postgres", "dsn": "${env:SHOP}"}
        self.site.configure({"A_Shop": {"connection": connection, "entities": [entity]}})

    def land(self, entity):
        self.configure(entity)
        self.site.ok("run", "A_Shop")
        os.wait()

    def attach(self, options):
        schema = {"freshet": "ducklake", "DuckDB": "public", "dlt": "lake"}[self.name]
        return f"attach 'ducklake:postgres:{self.catalog}' as lake (metadata_schema '{schema}', {options})"

    def run(self, task):
        """Seconds from start to exit, and the megabytes of its largest process."""
        script = PEERS / ("with_dlt.py" if self.name == "dlt" else "plain_duckdb.py")
        peer = [sys.executable, script, task, self.shop.address, self.catalog, self.folder / "data"]
        command = [BINARY, "run", "A_Shop"] if self.name == "freshet" else peer
        os.sync()
        began = time.perf_counter()
        result = subprocess.run(
            ["/usr/bin/time", "--format=%M", *command], env=self.environment, capture_output=True, text=True
        )
        seconds = time.perf_counter() - began
        assert result.returncode == 0, result.stdout + result.stderr
        self.check()
        # A supervisor is detached from `freshet run`, and so comes to this process with its worker's figures.
        kilobytes = os.wait4(-1, 0)[2].ru_maxrss if self.name == "freshet" else int(result.stderr.split()[-1])
        return seconds, kilobytes * 1024 / 1e6

    def check(self):
        schema = {"freshet": "staging_shop", "DuckDB": "main", "dlt": "shop"}[self.name]
        with stock_duckdb() as duck:
            landed = (
                duck.execute(self.attach("read_only")).sql(DIGEST.format(f"lake.{schema}.orders")).fetchall()
            )
        assert landed == self.shop.sql(DIGEST.format("orders")), self.name


def measure(server, rows, tools, repeats):
    """By task and tool, the medians of seconds and megabytes. The tools take turns."""
    shop, samples = Shop(server, rows), defaultdict(list)
    folder = tempfile.mkdtemp(prefix="freshet-bench-")
    try:
        loaders = [Loader(name, shop, folder) for _ in range(repeats) for name in tools]
        for task in ("full", "merge", "nothing new"):
            if task == "merge":
                for loader in loaders:
                    if loader.name == "freshet":
                        loader.land(MERGED)  # For its watermark.
                shop.change()
            for loader in loaders:
                samples[task, loader.name].append(loader.run(task))
    finally:
        shutil.rmtree(folder)
    return {
        key: [statistics.median(values) for values in zip(*runs, strict=True)]
        for key, runs in samples.items()
    }


def report(title, figures, targets):
    print(title)
    for (task, tool), (seconds, megabytes) in figures.items():
        ratio, target = figures[task, "freshet"][0] / seconds, targets.get((task, tool))
        verdict = f"  target {target}: {'met' if ratio <= target else 'MISSED'}" if target else ""
        against = "" if tool == "freshet" else f"  freshet takes {ratio:.2f} of that{verdict}"
        print(f"  {task:<12}{tool:<8}{seconds:>7.2f} s{megabytes:>6.0f} MB{against}", flush=True)


def main():
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    server = Postgres()
    try:
        targets = {
            ("full", "DuckDB"): 1.1,
            ("full", "dlt"): 0.25,
            ("merge", "DuckDB"): 1.3,
            ("nothing new", "DuckDB"): 1.3,
        }
        tools = os.environ.get("TOOLS", "freshet,DuckDB,dlt").split(",")
        report(f"{ROWS:,} rows, median of {REPEATS}", measure(server, ROWS, tools, REPEATS), targets)
        if "TOOLS" not in os.environ:
            report(f"{ROWS * 10:,} rows, once", measure(server, ROWS * 10, ["freshet", "DuckDB"], 1), {})
    finally:
        server.destroy()


if __name__ == "__main__":
    main()
