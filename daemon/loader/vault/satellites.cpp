#include <fmt/core.h>

#include <algorithm>

#include "loader/duckdb/column_aliases.h"
#include "loader/duckdb/connection.h"
#include "loader/duckdb/sql_text.h"
#include "loader/vault/changed_versions.h"
#include "loader/vault/current_rows.h"
#include "loader/vault/hashing.h"
#include "loader/vault/source_batch.h"
#include "loader/vault/staged_table.h"
#include "loader/vault/vault_plan.h"
#include "text/strings.h"

namespace freshet::loader {
namespace {

std::vector<HashdiffColumn> without_columns(std::vector<HashdiffColumn> columns,
                                            const std::vector<std::string>& names) {
  std::erase_if(columns, [skipped = lower_case_set(names)](const HashdiffColumn& column) {
    return skipped.contains(lower_case(column.name));
  });
  return columns;
}

// The rows of a snapshot that have the batch's keys, with the same columns as the batch.
std::string snapshot_rows_with_batch_keys_sql(const VaultSourceBatch& batch, const VaultTablePlan& target,
                                              std::int64_t snapshot,
                                              const std::vector<std::string>& without = {}) {
  return fmt::format("(select *, {} as hd from (select {} as hk, * from {}) semi join {} using (hk))",
                     batch.hashdiff(target, without), hash_key_sql(batch.hash, batch.key()),
                     batch.feed.staged->versions_at(snapshot, batch.landing), batch.rows);
}

bool may_hold_old_versions(const VaultSourceBatch& batch) {
  const LandingProvenance& provenance = batch.landing.provenance;
  const bool has_one_row_per_key =
      !provenance.keyed_by.empty() &&
      std::ranges::includes(lower_case_set(batch.feed.record.key), lower_case_set(provenance.keyed_by));
  return !provenance.ordered_by.empty() && !has_one_row_per_key && !is_change_log(batch.landing);
}

// A partition or a file that is loaded again brings old versions back, and a backfill brings them late. A
// version that the staged table already had is not added. After a late version, the version with the greatest
// cursor becomes the current one again.
std::string without_reloaded_versions(const VaultSourceBatch& batch, const VaultTablePlan& target,
                                      const std::string& before) {
  std::string rows = fmt::format(R"(
      from {} as fresh anti join {} as old
      on old.hk = fresh.hk and old.hd = fresh.hd and old.version is not distinct from fresh.version)",
                                 batch.rows, before);
  if (has_a_cursor(batch.landing)) {
    rows += fmt::format(R"(
        union all by name
        select * replace ({}::bigint as _load_id, {}::timestamptz as _loaded_at)
        from (from {} qualify row_number() over (partition by hk order by version desc nulls last, _load_id desc, hd desc) = 1))",
                        to_string(batch.landing.run),
                        quote_literal(timestamp_text(batch.landing.provenance.loaded_at.value())),
                        snapshot_rows_with_batch_keys_sql(batch, target, batch.landing.readable_at.value()));
  }
  return "(" + rows + ")";
}

// The latest version of each key in the batch, for comparing. A column that the source lacked is not
// compared, because nothing shows that its value has changed.
//
// After the satellite's columns or types have changed, a stored hashdiff may not be comparable. Then the
// source's previous row is used instead, unless that row lacked a column.
std::string latest_comparable_versions_sql(const VaultSourceBatch& batch, const VaultTablePlan& target,
                                           const std::optional<std::string>& before) {
  const std::vector<HashdiffColumn> compared_columns = comparable_columns(batch, target);
  const bool compares_all = compared_columns.size() == target.columns.size();
  if (compares_all && !target.record.reshaped) return latest_versions_sql(target, batch.rows);

  const std::string hashdiff = hashdiff_sql(batch.hash, compared_columns);
  std::string stored = latest_versions_sql(target, batch.rows, hashdiff, compares_all ? "hd" : hashdiff);
  if (!before || !target.record.reshaped ||
      without_columns(compared_columns, batch.landing.previously_missing_columns).size() <
          compared_columns.size())
    return stored;
  return fmt::format(
      R"((
      select hk, coalesce(old.hd, stored.hd) as hd, load_date
      from {} as stored
      left join (select hk, hd from {} qualify row_number() over (partition by hk order by {}, hd desc) = 1) as old using (hk)))",
      stored, *before, latest_first_sql(batch.landing));
}

}  // namespace

std::string VaultSourceBatch::hashdiff(const VaultTablePlan& target,
                                       const std::vector<std::string>& without) const {
  if (target.table->kind != VaultTable::Kind::satellite) return "null";
  std::vector<HashdiffColumn> columns;
  for (const std::size_t index : target.satellite_columns)
    columns.push_back({target.columns[columns.size()].name, column_alias(index)});
  return hashdiff_sql(hash, without_columns(std::move(columns), without));
}

std::vector<HashdiffColumn> comparable_columns(const VaultSourceBatch& batch, const VaultTablePlan& target) {
  std::vector<HashdiffColumn> columns;
  for (const ColumnDefinition& column : target.columns)
    columns.push_back({column.name, column_alias(columns.size())});
  return without_columns(std::move(columns), batch.landing.provenance.lacks);
}

std::string satellite_values_sql(const VaultTablePlan& target) {
  std::string values;
  for (std::size_t index = 0; index < target.columns.size(); ++index)
    values +=
        fmt::format("fresh.{} as {}, ", column_alias(target.satellite_columns[index]), column_alias(index));
  return values;
}

void add_satellite_versions(VaultSourceBatch& batch, VaultTablePlan& target) {
  if (batch.has_duplicate_keys) {
    RowsThatMustAgree one_version{"hk", "hd", batch.key()};
    if (target.parents.front()->table->kind == VaultTable::Kind::link)
      one_version.advice = "make the key unique, for example with dependent_keys on the link";
    require_ordered_versions(batch, one_version);
  }
  std::optional<std::string> before;
  if (const auto snapshot = batch.landing.previous_readable_at; snapshot && !batch.follows_skipped_landing)
    before = snapshot_rows_with_batch_keys_sql(batch, target, *snapshot, batch.landing.provenance.lacks);
  const bool may_repeat_versions = before && may_hold_old_versions(batch);
  if (batch.is_streamed && !may_repeat_versions) {
    std::vector<std::string> columns;
    for (const std::size_t index : target.satellite_columns) columns.push_back(column_alias(index));
    return stream_first_rows(target, columns, "hd", batch);
  }
  store_streamed_rows(batch.duckdb, target);
  const std::string latest = latest_comparable_versions_sql(batch, target, before);
  const std::string values = satellite_values_sql(target);

  if (may_repeat_versions) {
    insert_changed_satellite_versions(batch, target, without_reloaded_versions(batch, target, *before),
                                      values, latest);
  } else if (batch.has_duplicate_keys) {
    insert_changed_satellite_versions(batch, target, batch.rows, values, latest);
  } else {
    add_satellite_versions_for_unique_keys(batch, target, values, latest);
  }
}

}  // namespace freshet::loader
