name: vault
profile: vault
flags: {send_anonymous_usage_stats: false}
models:
  vault: {+materialized: incremental, +incremental_strategy: append}
