#include <fmt/core.h>

#include "loader/duckdb/column_aliases.h"
#include "loader/duckdb/sql_text.h"
#include "loader/vault/changed_versions.h"
#include "loader/vault/current_rows.h"
#include "loader/vault/hashing.h"
#include "loader/vault/source_batch.h"
#include "loader/vault/staged_table.h"
#include "loader/vault/vault_plan.h"

namespace freshet::loader {
namespace {

// A row of the change log keeps its key present until the next change of that row, or until the table is
// truncated or copied again.
std::string status_from_change_log(const VaultSourceBatch& batch) {
  const VaultStagingTable& staged = *batch.feed.staged;
  return fmt::format(
      R"((
      with log as materialized (
          select case when not {0} then {1} end as hk, row({2}) as id, {3} as op, version, _load_id, _loaded_at from {4}
      ), spans as (
          select hk, log.version, least(lead(log.version) over (partition by id order by log.version), emptied.version) as ended
          from log
          asof left join (select distinct version from log where op in ('truncate', 'copy')) as emptied on log.version < emptied.version
          qualify op not in ('delete', 'truncate')
      ), steps as (
          select hk, version, 1 as step from spans union all select hk, ended, -1 from spans where ended is not null
      ), presence as (
          select hk, version, sum(sum(step)) over (partition by hk order by version) = 0 as c0
          from steps where hk is not null group by hk, version)
      select hk, c0, c0::varchar as hd, version, _load_id, _loaded_at
      from presence join (select distinct version, _load_id, _loaded_at from log where _load_id > {5}) using (version)))",
      is_blank_key_sql(batch.key()), hash_key_sql(batch.hash, batch.key()),
      column_aliases(staged.row_identity(batch.landing, batch.feed.key)), staged.operation(),
      staged.rows_at(batch.landing.readable_at.value(), batch.landing),
      to_string(batch.feed.record.seen_run));
}

std::string status_from_table(const VaultSourceBatch& batch, const VaultTablePlan& target) {
  std::string rows =
      fmt::format("select hk, false as c0, min(_loaded_at) as _loaded_at from {} group by hk", batch.rows);
  if (may_have_lost_rows(batch, batch.feed.record.key)) {
    rows += fmt::format(
        " union all select hk, true, {}::timestamptz from (from {} where hd = 'false') anti join (select {} "
        "as hk from {} where not {}) using (hk)",
        quote_literal(timestamp_text(batch.landing.provenance.loaded_at.value())),
        latest_versions_sql(target), hash_key_sql(batch.hash, batch.key()),
        batch.feed.staged->rows_at(batch.landing.readable_at.value(), batch.landing),
        is_blank_key_sql(batch.key()));
  }
  return fmt::format("(select *, c0::varchar as hd, 0 as version, 0 as _load_id from ({}))", rows);
}

}  // namespace

void add_status_satellite_rows(const VaultSourceBatch& batch, VaultTablePlan& target) {
  if (batch.is_streamed && !is_change_log(batch.landing))
    return stream_first_rows(target, {"false"}, "'false' as hd", batch);
  store_streamed_rows(batch.duckdb, target);
  batch.duckdb.create_temp_table("presence",
                                 "from " + (is_change_log(batch.landing) ? status_from_change_log(batch)
                                                                         : status_from_table(batch, target)));
  insert_changed_satellite_versions(batch, target, "presence", "c0, ",
                                    latest_versions_sql(target, "presence"));
}

}  // namespace freshet::loader
