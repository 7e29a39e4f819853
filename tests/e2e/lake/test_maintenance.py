"""Maintenance makes the lake smaller, and changes no answer."""

import json
import os
import shutil
import subprocess

import pytest

from harness.lake import ROWS_COMMIT, incremental
from harness.waiting import until

# The full test uses 500, and takes several minutes.
LANDINGS = int(os.environ.get("LANDINGS", "8"))
EVENTS = incremental("append", cursor="n") | {"name": "events"}


def configure(shop, days=30):
    shop.lands(incremental("merge", cursor="n", deletes="scan"), EVENTS)
    shop.site.write("Lake_Care.yml", json.dumps({"maintenance": {"keep_snapshots_days": days}}))


def change(shop, n):
    shop.sql(
        f"insert into t select {n} * 10 + k, {n} from generate_series(0, 4) as k",
        f"update t set n = {n} where id in ({n * 10 - 10}, {n * 10 - 9})",
        f"delete from t where id = {n * 10 - 18}",
        f"insert into events values ({n})",
    )


@pytest.fixture
def cluttered(shop):
    shop.sql("create table t (id int, n int)", "create table events (n int)")
    configure(shop)
    for n in range(3):
        change(shop, n)
        shop.run()
    return shop


def files(site):
    return {path: path.stat().st_size for path in (site.state / "lake").rglob("*.parquet")}


def test_maintenance_beside_a_running_load_merges_files_and_keeps_recent_snapshots(cluttered, sql):
    shop, site = cluttered, cluttered.site
    for n in range(3, LANDINGS // 2):
        change(shop, n)
        shop.run()
    snapshots = [landing["snapshot"] for landing in shop.lake("history", "t")][::-1]
    kept = snapshots[-3:]
    sql(
        f"update ducklake.ducklake_snapshot set snapshot_time = snapshot_time - interval '31 days' "
        f"where snapshot_id <= {kept[0]}"
    )

    def answers():
        return [
            shop.query(f"from {table} at (version => {n}) order by all")
            for n in kept
            for table in ("t", "events")
        ]

    before, then, status = files(site), answers(), site.status("A_Shop")
    rehearsal = site.ok("run", "Lake_Care", "--dry-run")
    assert ("events: would rewrite" in rehearsal, files(site)) == (True, before)

    beside = {"connection": shop.connection, "entities": [{"name": "t"}]}
    site.write("A_Beside.yml", json.dumps(beside))
    other = site.spawn("run", "A_Beside")
    print(report := site.ok("run", "Lake_Care"))
    assert other.wait(60) == 0
    assert f"expired {kept[0]} snapshots" in report
    after = {path: size for path, size in files(site).items() if "staging_shop" in path.parts}
    assert len(after) < len(before)
    assert sum(after.values()) < sum(before.values())
    assert answers() == then
    site.ok("lake", "check")
    assert site.status("A_Shop") | {"data_age_seconds": status["data_age_seconds"]} == status
    assert (site.runs("A_Shop")[-1]["origin"], site.runs("A_Shop")[-1]["status"]) == (
        "maintenance",
        "succeeded",
    )

    change(shop, LANDINGS)
    shop.run()
    configure(shop, days=0)
    print(site.ok("run", "Lake_Care"))
    site.ok("lake", "reconcile", "A_Shop")


def test_a_load_that_is_running_is_skipped_and_keeps_its_files_and_its_snapshot(cluttered, proxy):
    shop, site = cluttered, cluttered.site
    configure(shop, days=0)
    change(shop, 3)
    proxy.freeze_at(ROWS_COMMIT, deliver=False)
    running = site.spawn("run", "A_Shop", environment=proxy.environment)
    assert proxy.tripped.wait(60)
    assert "staging_shop.events: skipped, as A_Shop is running" in site.ok("run", "Lake_Care")
    proxy.restore()
    assert running.wait(60) == 0
    site.ok("lake", "reconcile", "A_Shop")


def test_a_rewrite_holds_the_loads_lock_until_its_maintenance_dies(cluttered, proxy):
    shop, site = cluttered, cluttered.site
    proxy.freeze_at('"step": "rewrite"', deliver=True)
    running = site.spawn("run", "Lake_Care", environment=proxy.environment)
    assert proxy.tripped.wait(60)
    assert "A_Shop is locked" in site.refused(1, "run", "A_Shop")
    shop.kill_workers()
    proxy.drop_connections()
    assert running.wait(60) == 1
    until(lambda: site.statuses("A_Shop")[-1] == "lost", "the child run to end")
    assert shop.run()["snapshot"] is None


def test_only_old_orphan_files_of_this_lake_are_deleted(cluttered):
    site, lake = cluttered.site, cluttered.site.state / "lake"
    old, young, foreign = (
        lake / "staging_shop/t" / f"{name}.parquet" for name in ("ducklake-1", "ducklake-2", "mine")
    )
    for path in (old, young, foreign):
        path.write_text("x")
    for path in set(files(site)) - {young}:
        os.utime(path, (0, 0))
    shutil.copytree(lake, lake / "copy", ignore=shutil.ignore_patterns("copy"))
    assert "contains another lake" in site.refused(1, "run", "Lake_Care")
    shutil.rmtree(lake / "copy")
    assert "deleted 1 file (0.00 MB) that failed runs left behind" in site.ok("run", "Lake_Care")
    assert [path.exists() for path in (old, young, foreign)] == [False, True, True]
    site.ok("lake", "check")


def test_a_catalog_that_a_restore_has_made_older_than_its_files_is_refused(cluttered, sql, postgres):
    shop, site = cluttered, cluttered.site
    database = site.environment["FRESHET_DATABASE"]
    dump = subprocess.check_output([postgres.programs / "pg_dump", database])
    change(shop, 3)
    shop.run()
    sql("drop schema freshet, ducklake cascade")
    subprocess.run(
        [postgres.programs / "psql", "--quiet", "--set=ON_ERROR_STOP=1", database], input=dump, check=True
    )
    for n in (4, 5):
        change(shop, n)
        shop.run()
    assert "the catalog is older than the lake's files" in site.refused(1, "run", "Lake_Care")
    (site.state / "lake/.freshet-restored").unlink()
    site.ok("run", "Lake_Care")


def test_init_schedules_maintenance_and_maintenance_creates_no_lake(site):
    site.ok("init", site.config)
    assert "there is no lake yet" in site.ok("run", "Lake_Maintenance")
    assert not (site.state / "lake").exists()
