"""dlt replaces ten small tables: dlt_small_tables.py SCHEMA SOURCE CATALOG DATA_PATH"""

import sys

import dlt
from dlt.destinations.impl.ducklake.configuration import DuckLakeCredentials
from dlt.sources.sql_database import sql_database

schema, source, catalog, data_path = sys.argv[1:]
tables = sql_database(
    source.replace("postgresql:", "postgresql+psycopg2:"),
    table_names=[f"t{number}" for number in range(10)],
    backend="pyarrow",
)
credentials = DuckLakeCredentials("lake", catalog=catalog, storage=f"file://{data_path}")
pipeline = dlt.pipeline(
    schema,
    destination=dlt.destinations.ducklake(credentials=credentials),
    dataset_name=schema,
    pipelines_dir=f"{data_path}-work",
)
pipeline.run(tables, loader_file_format="parquet", write_disposition="replace")
