"""Applies captured changes to a replica. docs/performance.md has the method."""

from loaders import ROWS, Loader, insert_orders, workbench

REPLICA = {"name": "orders", "extract": "cdc", "write": "merge", "primary_key": "id"}


def main():
    with workbench(ROWS, "--wal_level=logical") as (shop, folder):
        loader = Loader("freshet", shop, folder)
        loader.land(REPLICA)
        print(f"a replica of {ROWS:,} rows, once; the target is 150,000 changes a second")
        for title, changes, statements in [
            (
                "updates, 1,000 a transaction",
                ROWS // 4,
                [
                    f"update orders set amount = amount + 1 where id > {n} and id <= {n + 1000}"
                    for n in range(0, ROWS // 4, 1000)
                ],
            ),
            ("updates, in one transaction", ROWS, ["update orders set status = 'returned'"]),
            ("inserts, in one transaction", ROWS, [insert_orders(ROWS + 1, 2 * ROWS, "now()")]),
        ]:
            for statement in statements:
                shop.sql(statement)
            shop.settle()
            seconds, megabytes = loader.run("cdc")
            print(
                f"  {changes:>9,} {title:<30}{seconds:>6.2f} s{megabytes:>6.0f} MB"
                f"{changes / seconds:>10,.0f} a second",
                flush=True,
            )


if __name__ == "__main__":
    main()
