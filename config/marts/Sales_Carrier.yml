owner: logistics-data@example.org
description: The parcel scans that the carrier sends
connection:
  type: postgres
  dsn: ${env:SHOP_DSN}
entities:
  - name: parcels
    primary_key: parcel_id
    # The carrier's feed can stall while this table stays readable, so the newest scan gives the age.
    data_as_of: {column: scanned_at}
