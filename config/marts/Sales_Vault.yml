owner: shop-data@example.org
description: The history of customers, orders and parcels
vault:
  hubs:
    customer: {key: customer_id, from: Sales_Shop.customers}
    order: {key: order_id}
    product: {key: product}
    parcel: {key: parcel_id}
  links:
    order_line:
      from: Sales_Shop.order_lines
      hubs: {order: order_id, customer: customer_id, product: product}
      dependent_keys: [line_no] # An order may have the same product twice.
  satellites:
    customer: {parent: customer, from: Sales_Shop.customers}
    order_line: {parent: order_line, from: Sales_Shop.order_lines, columns: [quantity, amount]}
    parcel: {parent: parcel, from: Sales_Carrier.parcels}
