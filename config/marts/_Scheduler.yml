# From two sources to a star schema. docs/tutorial-marts.md runs this folder, and it needs dbt.
timezone: UTC

loads:
  - domain: Sales
    source: Shop
    schedule: {type: daily, local_time: "04:00"}

  - domain: Sales
    source: Carrier
    schedule: {type: daily, local_time: "04:00"}

  - domain: Sales
    source: Vault
    after: [Sales_Shop, Sales_Carrier]

  - domain: Sales
    source: Marts
    after: [Sales_Vault]
    freshness: {ready_by: "07:00"}
