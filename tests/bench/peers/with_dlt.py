"""dlt, with its fastest backend for each task: with_dlt.py full|merge SOURCE CATALOG DATA_PATH"""

import sys
from datetime import UTC, datetime

import dlt
from dlt.destinations.impl.ducklake.configuration import DuckLakeCredentials
from dlt.sources.sql_database import sql_table

task, source, catalog, data_path = sys.argv[1:]
engine = source.replace("postgresql:", "postgresql+psycopg2:")
if task == "full":
    options = {"conn": source, "partition_on": "id", "partition_num": 2, "return_type": "arrow"}
    table = sql_table(engine, "orders", backend="connectorx", backend_kwargs=options, chunk_size=100_000)
else:
    # From where the full load ended, which kept no cursor so as to be quick.
    cursor = dlt.sources.incremental("updated_at", initial_value=datetime(2025, 6, 1, tzinfo=UTC))
    table = sql_table(engine, "orders", backend="pyarrow", incremental=cursor, chunk_size=100_000)
    table.apply_hints(write_disposition="merge", primary_key="id")
credentials = DuckLakeCredentials("lake", catalog=catalog, storage=f"file://{data_path}")
pipeline = dlt.pipeline(
    "orders",
    destination=dlt.destinations.ducklake(credentials=credentials),
    dataset_name="shop",
    pipelines_dir=f"{data_path}-work",
)
pipeline.run(table, loader_file_format="parquet")
