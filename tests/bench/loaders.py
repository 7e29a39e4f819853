"""The source, the tools and the report that the benchmarks of the lake share."""

import contextlib
import ctypes
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness.lake import EXTENSIONS, stock_duckdb
from harness.postgres import Postgres, url
from harness.site import BINARY, Site

ROWS = int(os.environ.get("ROWS", 2_000_000))
REPEATS = int(os.environ.get("REPEATS", 5))
IS_QUICK = "QUICK" in os.environ  # Only freshet and DuckDB, at one size.
PR_SET_CHILD_SUBREAPER = 36
PEERS = Path(__file__).parent / "peers"
MERGED = {
    "name": "orders",
    "extract": "incremental",
    "cursor": "updated_at",
    "primary_key": "id",
    "deletes": "never",
}
DIGEST = "select count(*), sum(id), sum(amount::decimal(12, 2)), sum((status = 'returned')::int) from {}"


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

    def change(self, batch=1):
        """20,000 updates, spread over the table, and 2,000 new rows."""
        stamp = f"timestamptz '2025-07-{batch:02}Z' + {{}} * interval '1 millisecond'"
        self.sql(f"""update orders set status = 'returned', updated_at = {stamp.format("id")}
                     where id <= {self.rows} and id % {self.rows // 20_000} = {batch - 1}""")
        last = self.rows + batch * 2_000
        self.sql(insert_orders(last - 1_999, last, stamp.format("n")))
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
            self.environment = self.site.environment = (
                self.site.environment | self.environment | {"SHOP": shop.address}
            )
            # No tool's time includes making the catalog.
            self.land({"name": "first", "query": "select 1 as n"})
            self.configure({"name": "orders"})
        else:
            with stock_duckdb() as duck:
                duck.execute(self.attach(f"data_path '{self.folder}/data/'"))

    def configure(self, entity, connection=None, **other_loads):
        connection = connection or {"type": "postgres", "dsn": "${env:SHOP}"}
        self.site.configure(
            {"A_Shop": {"connection": connection, "entities": [entity]}} | other_loads, lease=600
        )

    def land(self, entity):
        self.configure(entity)
        self.time([BINARY, "run", "A_Shop"])

    def attach(self, options):
        schema = {"freshet": "ducklake", "DuckDB": "public", "dlt": "lake"}[self.name]
        return f"attach 'ducklake:postgres:{self.catalog}' as lake (metadata_schema '{schema}', {options})"

    def run(self, task, source=None):
        script = PEERS / ("with_dlt.py" if self.name == "dlt" else "plain_duckdb.py")
        peer = [sys.executable, script, task, source or self.shop.address, self.catalog, self.folder / "data"]
        figures = self.time([BINARY, "run", "A_Shop"] if self.name == "freshet" else peer)
        self.check()
        return figures

    def time(self, command):
        """Seconds from start to exit, and the megabytes of its largest process."""
        while os.waitpid(-1, os.WNOHANG)[0]:  # What a peer has left must not be taken for a supervisor.
            pass
        os.sync()
        began = time.perf_counter()
        result = subprocess.run(
            ["/usr/bin/time", "--format=%M", *command], env=self.environment, capture_output=True, text=True
        )
        seconds = time.perf_counter() - began
        assert result.returncode == 0, result.stdout + result.stderr
        # A supervisor is detached from `freshet run`, and so comes to this process with its worker's figures.
        kilobytes = os.wait4(-1, 0)[2].ru_maxrss if command[0] == BINARY else int(result.stderr.split()[-1])
        return seconds, kilobytes * 1024 / 1e6

    def query(self, sql):
        with stock_duckdb() as duck:
            return duck.execute(self.attach("read_only")).sql(sql).fetchall()

    def check(self):
        schema = {"freshet": "staging_shop", "DuckDB": "main", "dlt": "shop"}[self.name]
        assert self.query(DIGEST.format(f"lake.{schema}.orders")) == self.shop.sql(
            DIGEST.format("orders")
        ), self.name


@contextlib.contextmanager
def workbench(rows, *options):
    """A shop with that many orders on a Postgres of its own, and a folder."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    server = Postgres(*options)
    try:
        with tempfile.TemporaryDirectory(prefix="freshet-bench-") as folder:
            yield Shop(server, rows), Path(folder)
    finally:
        server.destroy()


def report(title, samples, targets):
    """By task and tool: the figures of each run, and the most that freshet may take of that tool's time."""
    figures = {
        key: [statistics.median(values) for values in zip(*runs, strict=True)]
        for key, runs in samples.items()
    }
    print(title)
    for (task, tool), (seconds, megabytes) in figures.items():
        ratio, target = figures[task, "freshet"][0] / seconds, targets.get((task, tool))
        verdict = f"  target {target:.2f}: {'met' if ratio <= target else 'MISSED'}" if target else ""
        against = "" if tool == "freshet" else f"  freshet takes {ratio:.2f} of that{verdict}"
        times = [run[0] for run in samples[task, tool]]
        spread = f"({min(times):.2f} to {max(times):.2f})"
        print(f"  {task:<12}{tool:<8}{seconds:>7.2f} s {spread}{megabytes:>6.0f} MB{against}", flush=True)
