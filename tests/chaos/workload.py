"""The loads, and the verdict on them. It reads what workers wrote, and none of freshet's records."""

import collections
import functools
import random
import shutil
import threading
from datetime import UTC, datetime, timedelta
from pathlib import Path

from services import JobRunner, TableApi

from harness.lake import Shop
from harness.postgres import Postgres, url
from harness.site import daily_at, minutes
from harness.waiting import until

LEASE = 20
PLACES = 2
# A long one outlives its lease, and so would meet a retry that came too soon.
COMMANDS = (
    {f"Quick_{number}": ["./worker.sh", "2"] for number in range(20)}
    | {f"Pooled_{number}": ["./worker.sh", "3", str(PLACES)] for number in range(10)}
    | {f"Long_{number}": ["./worker.sh", "40"] for number in range(9)}
)
INCREMENTAL = {"extract": "incremental", "cursor": "at"}
# Each is named after its table.
ENTITIES = {
    "events": INCREMENTAL | {"write": "append"},
    "accounts": INCREMENTAL | {"write": "merge", "primary_key": "id", "deletes": "never"},
    "stock": {"extract": "cdc", "write": "merge", "primary_key": "id"},
}
LAKE_LOADS = {f"{table.title()}{copy}_Shop": table for table in ENTITIES for copy in range(2)} | {
    "Checked_Shop": "accounts",
    "Api_Shop": "accounts",
}
# The quarantined rows must never reach the table, and all others must.
PASSES_CHECKS = "id % 10 <> 0"
CHECKS = [{"unique": ["id"]}, {"expression": PASSES_CHECKS, "on_fail": "quarantine"}]
REMOTE_LOADS = [f"Remote_{number}" for number in range(6)]


class Workload:
    def __init__(self, site, seconds, seed, cleanup):
        self.site = site
        source = Postgres("--fsync=off", "--wal_level=logical")
        cleanup.callback(source.destroy)
        self.shop = Shop(
            site, "postgres", url(source.port, "postgres"), functools.partial(source.sql, "postgres")
        )
        cleanup.callback(self.shop.close)
        self.shop.sql(
            "create sequence tick", *(f"create table {t} (id int primary key, at bigint)" for t in ENTITIES)
        )
        self.job_runner, self.api = JobRunner(), TableApi(self.shop, "accounts")
        cleanup.callback(self.job_runner.close)
        cleanup.callback(self.api.close)
        shutil.copy(Path(__file__).with_name("worker.sh"), site.config)
        (site.config / "locks").mkdir()
        self.publish(seconds)

        self.is_calm = threading.Event()
        self.writer = threading.Thread(target=self.change_the_source, args=[random.Random(seed)])
        self.writer.start()
        cleanup.callback(self.calm_down)

    def publish(self, seconds):
        """Each load has a slot every minute, and the loads are spread over the minute."""
        names = [*COMMANDS, *LAKE_LOADS, *REMOTE_LOADS]
        first = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=5)
        self.slots = {
            name: [first + timedelta(seconds=at) for at in range(place * 7 % min(60, seconds), seconds, 60)]
            for place, name in enumerate(names)
        }
        loads = {name: {"schedule": daily_at(*self.slots[name]), "catch_up": "all"} for name in names}
        for name in names:
            loads[name]["pools"] = ["narrow"] if name.startswith("Pooled") else []
        files = {
            load: {
                "connection": self.shop.connection,
                "entities": [{"name": load.lower(), "table": table} | ENTITIES[table]],
            }
            for load, table in LAKE_LOADS.items()
        }
        files["Checked_Shop"]["entities"][0]["checks"] = CHECKS
        files["Api_Shop"] = self.api.load_file({"name": "api_shop"} | ENTITIES["accounts"])
        files |= dict.fromkeys(REMOTE_LOADS, self.job_runner.load_file())
        self.site.configure(
            COMMANDS | files,
            loads=loads,
            lease=LEASE,
            backoff=1,
            retries=100,
            pools={"narrow": PLACES},
            max_concurrent=32,
            defaults={"timeout_minutes": minutes(55), "kill_after_seconds": 1, "catch_up_limit": 1000},
        )
        self.site.ok("migrate")
        self.site.ok("reload")
        assert datetime.now(UTC) < first, "the first slot passed before it was published"

    def change_the_source(self, dice):
        while not self.is_calm.wait(0.5):
            low = dice.randrange(5_000)
            some = f"select id, nextval('tick') from generate_series({low}, {low + 50}) as id"
            self.shop.sql(f"""
                insert into events
                select n, n from (select nextval('tick') as n from generate_series(1, 50)) as ticks;
                insert into accounts {some} on conflict (id) do update set at = excluded.at;
                insert into stock {some} on conflict (id) do update set at = excluded.at;
                delete from stock where id % 97 = {low % 97}""")

    def calm_down(self):
        self.is_calm.set()
        self.writer.join()
        self.site.release("calm")

    def journal(self, event):
        """(load, slot, attempt) of each such line, in the order of writing."""
        lines = map(str.split, self.site.lines("journal"))
        return [
            (load, datetime.fromisoformat(slot), int(n)) for what, load, slot, n, _ in lines if what == event
        ]

    def check_safety(self):
        assert not self.journal("overlapped"), f"runs overlapped: {self.journal('overlapped')}"
        assert not self.job_runner.overlaps, f"remote jobs overlapped: {self.job_runner.overlaps}"
        assert not self.journal("crowded"), f"the pool was exceeded: {self.journal('crowded')}"
        twice = [run for run, count in collections.Counter(self.journal("began")).items() if count > 1]
        assert not twice, f"a try began twice: {twice}"

    def slots_not_done(self):
        done = {(load, slot) for load, slot, _ in self.journal("ended")} | self.job_runner.slots_done()
        return sorted(
            {(load, slot) for load in [*COMMANDS, *REMOTE_LOADS] for slot in self.slots[load]} - done
        )

    def expected_rows(self, load):
        condition = PASSES_CHECKS if load == "Checked_Shop" else "true"
        return self.shop.sql(f"select * from {LAKE_LOADS[load]} where {condition} order by 1")

    def wrong_tables(self):
        return [load for load in LAKE_LOADS if self.shop.rows(load.lower()) != self.expected_rows(load)]

    def judge(self):
        """Returns the figures, in words."""
        self.calm_down()
        until(lambda: not self.slots_not_done(), lambda: f"the lost slots {self.slots_not_done()}", 180)
        for load in LAKE_LOADS:
            until(lambda load=load: self.site.call("run", load).returncode == 0, f"a last run of {load}", 180)
        self.check_safety()
        assert not self.wrong_tables(), f"rows are lost or doubled in {self.wrong_tables()}"

        slots = sum(len(self.slots[load]) for load in COMMANDS)
        rows = sum(len(self.shop.rows(load.lower())) for load in LAKE_LOADS)
        return (
            f"{slots} slots of commands took {len(self.journal('began'))} tries, of which "
            f"{len(self.journal('ended')) - slots} did a slot's work again after its outcome was lost; "
            f"{len(self.job_runner.slots_done())} slots of remote loads took "
            f"{len(self.job_runner.jobs)} jobs; "
            f"{rows} rows are as in the source, after {self.shop.snapshots()} commits"
        )
