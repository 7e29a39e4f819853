owner: registry-data@example.org
description: Students of the demo's registry
connection:
  type: sqlite
  path: ${env:REGISTRY_DB}
entities:
  - name: students
    extract: incremental
    cursor: updated_at
    lookback_minutes: 60
    write: merge
    primary_key: student_id
    deletes: scan
    columns:
      email: {description: Personal address, tags: [pii]}
      national_id: {exclude: true}
