sources:
  - name: raw_vault
    tables:
      - name: hub_customer
      - name: hub_product
      - name: hub_parcel
      - name: link_order_line
      - name: sat_customer_current
      - name: sat_order_line_current
      - name: sat_parcel_current

models:
  - name: dim_customer
    description: One row for each customer
    columns:
      - {name: customer_id, data_tests: [unique, not_null]}
      - {name: name, tags: [pii]}
  - name: fact_sales
    description: One row for each line of an order
    columns:
      - {name: amount, description: What the customer paid for the line, data_tests: [not_null]}
  - name: fact_deliveries
    description: One row for each parcel, with its last scan
