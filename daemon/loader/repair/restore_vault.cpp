#include <fmt/format.h>

#include <algorithm>

#include "lake/restore_points.h"
#include "loader/duckdb/sql_text.h"
#include "loader/repair/historical_rows.h"
#include "loader/repair/restore.h"
#include "loader/repair/vault_tables.h"
#include "loader/reporting/log.h"
#include "loader/vault/vault_plan.h"
#include "text/messages.h"

namespace freshet::loader {
namespace {

// A vault only adds rows, so a restore only deletes. It cannot bring back what an earlier restore has
// deleted.
void require_snapshot_not_undone(Database& database, const LakeTable& table, std::int64_t snapshot) {
  for (const LandingHistoryEntry& landing : list_landings(database, {.lake_table = table.full_name()})) {
    if (landing.restored_snapshot && *landing.restored_snapshot < snapshot && snapshot < landing.snapshot)
      throw std::runtime_error{
          fmt::format("an earlier restore has undone snapshot {} of the vault; choose {} or an earlier one, "
                      "or {} or a later one",
                      snapshot, *landing.restored_snapshot, landing.snapshot.value())};
  }
}

struct VaultTableRestore {
  const StoredVaultTable* stored;
  std::string later_rows;  // A temporary table with the hash key and the load_date of each row to delete.
  RowCounts rows;
  DerivedTableChange change;  // Only for a pit or a bridge, which has no `later_rows`.
};

VaultTableRestore plan_restore(LoadContext& context, const StoredVaultTable& stored, std::int64_t snapshot) {
  require_snapshot_not_undone(context.control.get(), stored.table, snapshot);
  const std::string select =
      fmt::format("select {} as hk, {} from ", quote_identifier(stored.record.hash_key), load_date_column);
  const auto old_rows = rows_in_snapshot(context, stored.table, stored.table, snapshot);
  VaultTableRestore plan{&stored, context.duckdb.unique_name("later")};
  plan.rows.deleted = context.duckdb.create_temp_table(
      plan.later_rows, select + stored.sql_name() + (old_rows ? " except " + select + *old_rows : ""));
  return plan;
}

// A pit or a bridge is computed from the rows that its inputs keep. `plans` has the plans of those inputs.
VaultTableRestore plan_derived_restore(DuckDb& duckdb, const std::vector<StoredVaultTable>& tables,
                                       const StoredVaultTable& stored,
                                       const std::vector<VaultTableRestore>& plans) {
  const DerivedTable table = derived_table_among(tables, stored);
  const std::string wanted = table.rows_sql([&](std::size_t index) {
    const StoredVaultTable& input = find_parent_among(tables, stored, index);
    return fmt::format("(from {0} as t anti join {1} as later on t.{2} = later.hk and t.{3} = later.{3})",
                       input.sql_name(),
                       std::ranges::find(plans, &input, &VaultTableRestore::stored)->later_rows,
                       quote_identifier(input.record.hash_key), load_date_column);
  });
  const DerivedTableChange change = find_derived_table_change(duckdb, table, wanted, stored.sql_name());
  return {&stored, "", change.rows, change};
}

void apply_restore(DuckDb& duckdb, const VaultTableRestore& plan) {
  const StoredVaultTable& stored = *plan.stored;
  if (stored.record.is_derived())
    return apply_derived_table_change(duckdb, stored.record, stored.sql_name(), plan.change);
  duckdb.execute(fmt::format(
      "delete from {0} as t using {1} as later where t.{2} = later.hk and t.{3} = later.{3}",
      stored.sql_name(), plan.later_rows, quote_identifier(stored.record.hash_key), load_date_column));
}

LandingId stage_restore(LoadContext& context, const VaultTableRestore& plan, const ChosenSnapshot& snapshot,
                        RunId last_run) {
  Database& database = context.control.get();
  VaultRecord record = plan.stored->record;
  const VaultRecords earlier = read_vault_records(database, {record.lake_table}, last_run);
  record.feeds = earlier.empty() ? std::vector<VaultSourceRecord>{} : earlier.begin()->second.feeds;
  const auto point = find_restore_point(database, record.lake_table, snapshot.id, snapshot.time);
  const LandingId landing = stage_landing(database, context.job.run,
                                          {.target = {plan.stored->entity, record.lake_table},
                                           .rows = plan.rows,
                                           .measured_as_of = point ? point->data_as_of : std::nullopt,
                                           .restored_snapshot = snapshot.id});
  stage_vault_record(database, landing, record);
  return landing;
}

}  // namespace

void restore_vault(LoadContext& context, const ChosenSnapshot& snapshot) {
  const std::string& vault = context.load.name.text();
  const std::vector<StoredVaultTable> tables = find_vault_tables(context, context.load.name);
  std::vector<VaultTableRestore> plans;
  std::int64_t deleted = 0;
  for (const StoredVaultTable& stored : tables) {
    if (!stored.record.is_derived())
      deleted += plans.emplace_back(plan_restore(context, stored, snapshot.id)).rows.deleted;
  }
  if (deleted == 0)
    throw std::runtime_error{fmt::format(
        "{} has not changed since snapshot {}, so there is nothing to restore", vault, snapshot.id)};
  for (const StoredVaultTable& stored : tables) {
    if (stored.record.is_derived())
      plans.push_back(plan_derived_restore(context.duckdb, tables, stored, plans));
  }
  const bool dry_run = context.job.loader().dry_run;
  if (!dry_run) {
    context.control.disconnect();
    const RunId last_run = last_run_up_to_snapshot(context.control.get(), context.load.name, snapshot.id);
    LakeCommitExtraInfo info{context.job.run.id, "rows"};
    std::vector<fs::path> folders;
    for (const VaultTableRestore& plan : plans) {
      (plan.rows.has_no_changes() ? info.unchanged : info.landings)
          .push_back(stage_restore(context, plan, snapshot, last_run));
      folders.push_back(plan.stored->table.folder);
    }
    context.lake.commit(fmt::format("{}: as of snapshot {}", vault, snapshot.id), info, folders, [&] {
      for (const VaultTableRestore& plan : plans) apply_restore(context.duckdb, plan);
    });
  }
  for (const VaultTableRestore& plan : plans)
    log_line(fmt::format("{} {} restored to snapshot {}: {} removed", plan.stored->record.lake_table,
                         dry_run ? "would be" : "is", snapshot.id,
                         count_with_noun(static_cast<std::size_t>(plan.rows.deleted), "row")));
  log_line(fmt::format(
      "the next run of {} then reads the later landings again, except those that a restore has undone",
      vault));
}

}  // namespace freshet::loader
