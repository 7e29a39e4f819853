"""What a careful person would write by hand: plain_duckdb.py full|merge|csv SOURCE CATALOG DATA_PATH"""

import sys

import duckdb

task, source, catalog, data_path = sys.argv[1:]
connection = duckdb.connect(config={"preserve_insertion_order": False})
connection.execute(
    f"attach 'ducklake:postgres:{catalog}' as lake (data_path '{data_path}/', data_inlining_row_limit 0)"
)
if task != "csv":
    connection.execute(f"attach '{source}' as source (type postgres, read_only)")
if task == "csv":
    connection.execute(f"create table lake.orders as from '{source}'")
elif task == "full":
    connection.execute("create table lake.orders as from source.orders")
else:
    (watermark,) = connection.execute("select max(updated_at)::varchar from lake.orders").fetchone()
    changed = f"select * from orders where updated_at > ''{watermark}''"
    (count,) = connection.execute(
        f"create table batch as from postgres_query('source', '{changed}')"
    ).fetchone()
    if count:
        connection.execute(
            "merge into lake.orders using batch using (id) "
            "when matched then update when not matched then insert"
        )
