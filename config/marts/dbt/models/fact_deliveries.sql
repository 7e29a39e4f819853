select parcel_id, customer_key, status, scanned_at
from {{ source('raw_vault', 'hub_parcel') }}
join {{ source('raw_vault', 'sat_parcel_current') }} using (hk_parcel)
left join {{ ref('dim_customer') }} using (customer_id)
