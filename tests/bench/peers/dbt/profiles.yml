vault:
  target: lake
  outputs:
    lake:
      type: duckdb
      threads: 2
      database: lake
      schema: dbt
      settings: {preserve_insertion_order: false}
      attach:
        - path: "ducklake:postgres:{{ env_var('CATALOG') }}"
          alias: lake
          options: {metadata_schema: ducklake}
