#include "loader/vault/current_rows.h"

#include <fmt/core.h>

#include <algorithm>

#include "loader/duckdb/sql_text.h"
#include "loader/reporting/errors.h"
#include "loader/sources/column.h"
#include "loader/vault/table_sql.h"
#include "text/messages.h"
#include "text/strings.h"

namespace freshet::loader {

bool has_a_cursor(const VaultSourceLanding& landing) {
  const std::vector<std::string>& order = landing.provenance.ordered_by;
  return !order.empty() && order.front() != file_column;
}

const char* latest_first_sql(const VaultSourceLanding& landing) {
  return has_a_cursor(landing) ? "version desc nulls last, _load_id desc" : "_load_id desc, version desc";
}

// An update can take a row away from a value only if the table is merged by other columns.
bool may_have_lost_rows(const VaultSourceBatch& batch, const std::vector<std::string>& columns) {
  const VaultSourceLanding& landing = batch.landing;
  const bool is_merged_by_them =
      std::ranges::includes(lower_case_set(landing.provenance.keyed_by), lower_case_set(columns));
  return batch.follows_skipped_landing || is_change_log(landing) || landing.rows.deleted > 0 ||
         (landing.rows.updated > 0 && !is_merged_by_them);
}

// Versions with equal cursors are ordered by their hashes.
void require_ordered_versions(VaultSourceBatch& batch, const RowsThatMustAgree& rows) {
  if (has_a_cursor(batch.landing)) return;
  const std::string unordered = fmt::format(
      "select {0} as grp from {1} group by grp, _load_id, version having grp is not null and min({2}) <> "
      "max({2})",
      rows.group, batch.rows, rows.value);
  if (batch.skips_bad_rows) {
    batch.skipped_rows += batch.duckdb.execute(
        fmt::format("delete from {0} where hk in (select hk from {0} semi join ({1}) on {2} = grp)",
                    batch.rows, unordered, rows.group));
    return;
  }
  const std::vector<TextRow> found = batch.duckdb.query(
      fmt::format("select {}, count(*) from {} semi join ({} limit 1) on {} = grp group by all",
                  business_key_text_sql(rows.shown), batch.rows, unordered, rows.group));
  if (!found.empty())
    throw bad_data_error(
        fmt::format("{} rows have the {} {}, with different values, and nothing shows which row is the "
                    "latest; {}, or give the entity a cursor",
                    found[0][1].value(), rows.key_noun, shorten(found[0][0].value()), rows.advice));
}

std::string current_source_rows_sql(const VaultSourceBatch& batch, const ColumnIndexes& identity) {
  const VaultStagingTable& staged = *batch.feed.staged;
  std::string rows = staged.rows_at(batch.landing.readable_at.value(), batch.landing);
  if (is_change_log(batch.landing)) {
    rows =
        fmt::format(R"((
        from {0}
        qualify version = max(version) over (partition by {1})
            and version >= coalesce(max(case when {2} in ('truncate', 'copy') then version end) over (), version)
            and {2} not in ('delete', 'truncate')))",
                    rows, column_aliases(staged.row_identity(batch.landing, identity)), staged.operation());
  }
  return fmt::format("(select {} as hk, * from {} where not {}{})", hash_key_sql(batch.hash, batch.key()),
                     rows, is_blank_key_sql(batch.key()),
                     join_mapped(batch.runs_missing_a_column, "",
                                 [](RunId run) { return " and _load_id <> " + to_string(run); }));
}

void find_changed_groups(const VaultSourceBatch& batch, const VaultTablePlan& target, const RowGroups& groups,
                         const std::string& current_rows) {
  std::string changed = fmt::format("select distinct {} as grp from {}", groups.of_source_row, batch.rows);
  if (may_have_lost_rows(batch, groups.columns))
    changed += fmt::format(" union select {} from {}", groups.of_satellite_row, all_vault_rows_sql(target));
  // A group that has lost new rows to a reset is incomplete, so it stays as it is.
  if (batch.skipped_rows > 0)
    changed = fmt::format("({}) except select {} from (from {} where _load_id > {}) anti join {} using (hk)",
                          changed, groups.of_source_row, current_rows, to_string(batch.feed.record.seen_run),
                          batch.rows);
  batch.duckdb.create_temp_table("changed_groups", changed);
}

std::string group_load_date_sql(const VaultSourceBatch& batch, const std::string& previous) {
  return fmt::format("make_timestamptz(greatest(epoch_us({}::timestamptz), epoch_us({}) + 1))",
                     quote_literal(timestamp_text(batch.landing.provenance.loaded_at.value())), previous);
}

}  // namespace freshet::loader
