owner: shop-data@example.org
description: The shop's live database
connection:
  type: postgres
  dsn: ${env:SHOP_DSN}
entities:
  - name: customers
    primary_key: customer_id
    checks:
      - not_null: name
  - name: order_lines
    primary_key: [order_id, line_no]
    checks:
      - range: {column: quantity, min: 1}
      - references: {column: customer_id, to: Sales_Shop.customers, key: customer_id}
