"""Lands the same rows with freshet, plain DuckDB and dlt. docs/performance.md has the method."""

from collections import defaultdict

from loaders import IS_QUICK, MERGED, REPEATS, ROWS, Loader, report, workbench

TARGETS = {
    ("full", "DuckDB"): 1.0,
    ("full", "dlt"): 0.25,
    ("merge", "DuckDB"): 1.0,
    ("nothing new", "DuckDB"): 1.3,
}


def measure(rows, tools, repeats):
    """The tools take turns."""
    samples = defaultdict(list)
    with workbench(rows) as (shop, folder):
        loaders = [Loader(name, shop, folder) for _ in range(repeats) for name in tools]
        for task in ("full", "merge", "nothing new"):
            if task == "merge":
                for loader in loaders:
                    if loader.name == "freshet":
                        loader.land(MERGED)  # For its watermark.
                shop.change()
            for loader in loaders:
                samples[task, loader.name].append(loader.run(task))
    return samples


if __name__ == "__main__":
    tools = ["freshet", "DuckDB"]
    report(
        f"{ROWS:,} rows, median of {REPEATS}",
        measure(ROWS, tools if IS_QUICK else [*tools, "dlt"], REPEATS),
        TARGETS,
    )
    if not IS_QUICK:
        report(f"{ROWS * 10:,} rows, median of 3", measure(ROWS * 10, tools, 3), {("merge", "DuckDB"): 1.2})
