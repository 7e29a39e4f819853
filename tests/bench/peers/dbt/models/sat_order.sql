select * exclude (id) from {{ ref('batch') }}
{% if is_incremental() %}
anti join (select hk, arg_max(hd, load_date) as hd from {{ this }} semi join {{ ref('batch') }} using (hk) group by hk)
using (hk, hd)
{% endif %}
