select hk_customer as customer_key, customer_id, name, country
from {{ source('raw_vault', 'hub_customer') }}
join {{ source('raw_vault', 'sat_customer_current') }} using (hk_customer)
