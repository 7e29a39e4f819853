name: sales
models:
  +materialized: table
