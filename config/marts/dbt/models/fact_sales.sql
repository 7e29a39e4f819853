select hk_customer as customer_key, product, quantity, amount
from {{ source('raw_vault', 'link_order_line') }}
join {{ source('raw_vault', 'sat_order_line_current') }} using (hk_order_line)
join {{ source('raw_vault', 'hub_product') }} using (hk_product)
