"""Asks a vault about a past time in three ways. docs/performance.md has the method."""

import statistics
import time

from loaders import MERGED, REPEATS, ROWS, Loader, workbench

from harness.lake import stock_duckdb
from harness.site import BINARY

COLUMNS = ["status", "amount", "customer"]
RAW = {
    "hubs": {"order": {"key": "id", "from": "A_Shop.orders"}},
    "satellites": {name: {"parent": "order", "from": "A_Shop.orders", "columns": name} for name in COLUMNS},
}
VAULT = RAW | {"pits": {"order": {"parent": "order", "satellites": COLUMNS}}}
RESULT = "select status, count(*), sum(amount), max(customer) from {} group by all order by all"


def for_each_satellite(template, separator=" "):
    return separator.join(template.format(name) for name in COLUMNS)


def queries(then):
    asof_joins = for_each_satellite(
        "asof left join sat_{0} on sat_{0}.hk_order = dates.hk_order and sat_{0}.load_date <= dates.load_date"
    )
    pointers = for_each_satellite(
        "coalesce(sat_{0}.hk_order, repeat('0', 32)) as sat_{0}_hk, "
        "coalesce(sat_{0}.load_date, timestamptz 'epoch') as sat_{0}_load_date",
        ", ",
    )
    changes = for_each_satellite("union select hk_order, load_date from sat_{0}")
    view = f"""(select dates.*, {pointers},
                       lead(dates.load_date) over (partition by dates.hk_order order by dates.load_date)
                       as load_end_date
                from (select hk_order, load_date from hub_order {changes}) as dates {asof_joins})"""
    through_pit = (
        for_each_satellite(
            "join sat_{0}_with_ghost as s_{0} "
            "on s_{0}.hk_order = sat_{0}_hk and s_{0}.load_date = sat_{0}_load_date"
        )
        + f" where pit.load_date <= {then} and coalesce(load_end_date, 'infinity') > {then}"
    )
    keys = (
        f"(select hk_order, {then} as load_date from hub_order where hub_order.load_date <= {then}) as dates"
    )
    return {
        "the stored table": RESULT.format(f"pit_order as pit {through_pit}"),
        "a view with ASOF joins": RESULT.format(f"{view} as pit {through_pit}"),
        "ASOF joins by hand": RESULT.format(f"{keys} {asof_joins}"),
    }


def run_vault(lake, vault):
    lake.configure(MERGED, A_Vault={"vault": vault})
    return lake.time([BINARY, "run", "A_Vault"])[0]


if __name__ == "__main__":
    with workbench(ROWS) as (shop, folder), stock_duckdb() as duck:
        lake = Loader("freshet", shop, folder)
        lake.land(MERGED)
        run_vault(lake, RAW)
        print(f"{ROWS:,} keys and {len(COLUMNS)} satellites")
        print(f"  {'adding the table':<26}{run_vault(lake, VAULT):>6.2f} s")
        for batch in (1, 2):
            shop.change(batch)
            lake.land(MERGED)
            seconds = run_vault(lake, VAULT if batch == 1 else RAW)
            print(f"  {'22,000 more, ' + ('with it' if batch == 1 else 'without'):<26}{seconds:>6.2f} s")
        run_vault(lake, VAULT)
        duck.execute(lake.attach("read_only")).execute("use lake.raw_vault")
        [(then,)] = duck.sql(
            "select (max(load_date) - interval 1 microsecond)::varchar from sat_status"
        ).fetchall()
        samples, results = {}, set()
        for _ in range(REPEATS):
            for way, query in queries(f"timestamptz '{then}'").items():
                began = time.perf_counter()
                results.add(tuple(duck.sql(query).fetchall()))
                samples.setdefault(way, []).append(time.perf_counter() - began)
        assert len(results) == 1, results
        for way, seconds in samples.items():
            print(f"  {way:<26}{statistics.median(seconds):>6.2f} s")
