{{ config(materialized='ephemeral') }}
select md5(id::varchar) as hk,
       md5(concat_ws('||', customer, amount, status, note, day, updated_at)) as hd,
       _loaded_at as load_date, _source as record_source, * exclude (_loaded_at, _source, _load_id)
from lake.staging_shop.orders
where _load_id = {{ env_var('LANDED_BY') }}
