"""Lands 2,500 rows of 256 kB with the default memory, and then merges a change to each."""

from loaders import MERGED, Loader, workbench
from measuring import report

from harness.site import BINARY

if __name__ == "__main__":
    with workbench(2_500) as (shop, folder):
        loader = Loader("freshet", shop, folder)
        loader.configure(MERGED)
        for task, note in (("Full load", "repeat(note, 8192)"), ("Merge", "note || '.'")):
            shop.sql(f"update orders set note = {note}, updated_at = now()")
            seconds, megabytes = loader.time([BINARY, "run", "A_Shop"])
            digest = "select count(*), sum(length(note)) from {}"
            assert loader.query(digest.format("lake.staging_shop.orders")) == shop.sql(
                digest.format("orders")
            )
            report(f"{task}, time", seconds, "s")
            report(f"{task}, memory", megabytes, "MB")
