select hk, id, load_date, record_source from {{ ref('batch') }}
{% if is_incremental() %} anti join {{ this }} using (hk) {% endif %}
