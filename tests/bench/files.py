"""Lands one CSV file with freshet, plain DuckDB and dlt. docs/performance.md has the method."""

from collections import defaultdict

import psycopg
from loaders import IS_QUICK, REPEATS, ROWS, Loader, report, workbench

# Those that the peers find by themselves, but for a decimal where they take a float.
TYPES = {
    "id": "BIGINT",
    "customer": "BIGINT",
    "amount": "DECIMAL(12,2)",
    "day": "DATE",
    "updated_at": "TIMESTAMPTZ",
}
ENTITY = {
    "name": "orders",
    "path": "orders.csv",
    "settle_seconds": 0,
    "columns": {name: {"type": type_} for name, type_ in TYPES.items()},
}


def main():
    samples = defaultdict(list)
    with workbench(ROWS) as (shop, folder):
        file = folder / "orders.csv"
        with (
            psycopg.connect(shop.address, options="-c DateStyle=ISO -c TimeZone=UTC") as source,
            file.open("wb") as output,
            source.cursor().copy("copy orders to stdout (format csv, header)") as rows,
        ):
            output.writelines(rows)
        for name in ["freshet", "DuckDB", "dlt"][: 2 if IS_QUICK else 3] * REPEATS:
            loader = Loader(name, shop, folder)
            if name == "freshet":
                loader.configure(ENTITY, {"type": "files", "path": str(folder)})
            samples["csv", name].append(loader.run("csv", file))
        title = f"{ROWS:,} rows in {file.stat().st_size / 1e6:.0f} MB, median of {REPEATS}"
    report(title, samples, {("csv", "DuckDB"): 1.1, ("csv", "dlt"): 1 / 6})


if __name__ == "__main__":
    main()
