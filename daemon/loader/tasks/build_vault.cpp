#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "control/table_ages.h"
#include "loader/age/landing_ages.h"
#include "loader/context/load_context.h"
#include "loader/duckdb/connection.h"
#include "loader/ducklake/lake.h"
#include "loader/ducklake/lake_table.h"
#include "loader/landing/schema_commit.h"
#include "loader/reporting/errors.h"
#include "loader/reporting/log.h"
#include "loader/tasks/tasks.h"
#include "loader/trial/compare_tables.h"
#include "loader/trial/private_columns.h"
#include "loader/vault/integrity_checks.h"
#include "loader/vault/read_landings.h"
#include "loader/vault/source_ages.h"
#include "loader/vault/table_sql.h"
#include "loader/vault/vault_plan.h"

namespace freshet::loader {
namespace {

// A parent's `added_rows_table` has every key that the run has seen, whether stored or new. Only a satellite
// that notices lost rows can refer to another key, which was stored earlier.
//
// Streamed rows are not checked again. Their keys were counted, and their parents got the same keys.
void check_new_rows(DuckDb& duckdb, const VaultTablePlan& target) {
  if (target.table->is_derived() || !target.streamed_rows.empty()) return;
  std::vector<std::string> parent_keys;
  for (const VaultTablePlan* parent : target.parents)
    parent_keys.push_back("select hk from " + parent->added_rows());
  if (target.table->kind == VaultTable::Kind::status)
    parent_keys.front() += fmt::format(" union all select hk from {} semi join (from {} where c0) using (hk)",
                                       stored_vault_rows_sql(target), target.added_rows_table);
  if (!target.record.multi_active.empty() || !target.record.driving_keys.empty())
    parent_keys.front() += " union all select hk from " + stored_vault_rows_sql(*target.parents.front());
  const std::vector<std::string> problems =
      find_vault_integrity_violations(duckdb, target.record, new_vault_rows_sql(target), parent_keys);
  if (!problems.empty())
    throw VaultTableError{*target.table, bad_data_error("its batch fails a check: " + problems.front())};
}

LandingId stage_table_landing(LoadContext& context, VaultTablePlan& target) {
  StagedLanding staged{{target.name(), target.record.lake_table}, target.rows};
  staged.measured_as_of = target.data_as_of;
  for (const auto& [name, type] : target.columns) {
    const ColumnDefinition* known = target.stored ? target.stored->find(name) : nullptr;
    if (target.stored && (known == nullptr || known->type != type))
      staged.schema_changes.push_back({name, known == nullptr ? "" : known->type, type});
  }
  for (const VaultTableSource& feed : target.feeds) target.record.feeds.push_back(feed.record);
  const LandingId landing = stage_landing(context.control.get(), context.job.run, staged);
  stage_vault_record(context.control.get(), landing, target.record);
  return landing;
}

void write_rows(DuckDb& duckdb, const VaultTablePlan& target, const std::string& table) {
  if (target.table->is_derived())
    return apply_derived_table_change(duckdb, target.record, table, target.change);
  duckdb.execute(fmt::format("insert into {} by name from {}", table, new_vault_rows_sql(target)));
}

void commit_vault(LoadContext& context, VaultPlan& plan) {
  const std::string& schema = plan.vault.schema;
  LakeCommitExtraInfo info{context.job.run.id, "rows"};
  SchemaChangeCommit definitions{context, schema, schema};
  std::vector<std::string> statements;
  std::vector<const VaultTablePlan*> with_new_rows;
  for (VaultTablePlan& target : plan.targets) {
    const LandingId landing = definitions.landings.emplace_back(stage_table_landing(context, target));
    (target.rows.has_no_changes() ? info.unchanged : info.landings).push_back(landing);
    if (!target.rows.has_no_changes()) with_new_rows.push_back(&target);
    if (const auto rewrite = widen_vault_table_sql(target)) {
      SchemaChangeCommit{context, schema, target.name(), {landing}}.rewrite(*rewrite, target.stored.value());
      target.stored = context.find_table(schema, target.name());
    }
    std::ranges::move(vault_table_ddl_statements(context, target), std::back_inserter(statements));
  }
  definitions.apply(statements);
  if (with_new_rows.empty()) return commit_unchanged_landings(context.control.get(), info.unchanged);

  std::vector<fs::path> folders;
  for (const VaultTablePlan* target : with_new_rows)
    folders.push_back(list_tables(context.control.get(), schema, target->name()).at(0).folder);
  context.lake.commit(context.load.name.text() + ": " + schema, info, folders, [&] {
    for (const VaultTablePlan* target : with_new_rows) {
      context.current_entity.set(target->name());
      write_rows(context.duckdb, *target, lake_table_name(schema, target->name()));
    }
    context.current_entity.set("");
  });
}

// A table whose sources have no table yet is not built, so no landing records its age.
void record_ages_of_unbuilt_tables(LoadContext& context, const VaultPlan& plan,
                                   const VaultSourceDataAges& ages) {
  std::vector<OutputMeasurement> unbuilt;
  for (const VaultTable& table : plan.vault.tables) {
    if (std::ranges::count(plan.targets, &table, &VaultTablePlan::table) == 0)
      unbuilt.push_back({plan.vault.lake_table(table), ages.oldest_read_by(table, plan)});
  }
  if (!unbuilt.empty()) record_output_data_ages(context.control.get(), context.job.run, unbuilt);
}

void update_vault(LoadContext& context) {
  const bool dry_run = context.job.loader().dry_run;
  const BootClock::time_point began = BootClock::now();
  if (!dry_run) register_vault(context.control.get(), context.load.name);
  const VaultSourceDataAges ages{context.control.get(), *context.load.vault()};
  VaultPlan plan{context};
  // `freshet lake reset` first makes a dry run, to show what the next run would do.
  const bool simulates_reset = dry_run && std::ranges::count(context.job.loader().arguments, "reset") > 0;
  read_vault_source_landings(context, plan,
                             simulates_reset
                                 ? std::numeric_limits<std::int64_t>::max()
                                 : snapshot_at_vault_reset(context.control.get(), context.load.name));
  for (VaultTablePlan& target : plan.targets) {
    context.current_entity.set(target.name());
    target.data_as_of = ages.oldest_read_by(*target.table, plan);
    if (target.rows.inserted > 0) check_new_rows(context.duckdb, target);
    if (dry_run)
      log_line(fmt::format("{}: would have {}", target.name(),
                           describe(LandingHistoryEntry{.rows = target.rows})));
    if (dry_run && !simulates_reset)
      log_line(fmt::format("{}: {}", target.name(), describe_expected_data_age(target.data_as_of)));
  }
  context.current_entity.set("");
  if (simulates_reset) return;
  if (dry_run) return log_line("a dry run: nothing was written");
  context.control.disconnect_after_long_wait(BootClock::now() - began);
  record_ages_of_unbuilt_tables(context, plan, ages);
  commit_vault(context, plan);
}

// Reads the landings' records, because only they show whether a commit with no reply has happened.
bool report_tables(LoadContext& context) {
  bool has_landed = false;
  for (const LandingHistoryEntry& landing :
       list_landings(context.control.get(), {.runs = {context.job.run.id}})) {
    if (landing.status != "landed") continue;
    has_landed = true;
    log_line(fmt::format("{}: {}", landing.entity, describe(landing)));
  }
  return has_landed;
}

// An error about the data may quote it, and the report of a trial may be posted on a pull request.
std::string describe_vault_error(LoadContext& context, const std::exception& error) {
  const auto* permanent = dynamic_cast<const PermanentError*>(&error);
  if (context.job.loader().trial && permanent != nullptr && permanent->exit_code() == exit_bad_data &&
      vault_reads_private_columns(context, *context.load.vault(), true))
    return "it refuses a key or a value of its sources; the error is hidden, because it may show a private "
           "value";
  return sanitize_for_log(error.what());
}

}  // namespace

int build_vault(const Job& job) {
  LoadContext context{job, job.loader().dry_run ? Lake::Access::read : Lake::Access::write_if_exists};
  try {
    update_vault(context);
  } catch (const std::exception& error) {
    if (job.loader().dry_run && dynamic_cast<const VaultTableError*>(&error) == nullptr) throw;
    const Vault& vault = *context.load.vault();
    const auto* failure = dynamic_cast<const VaultTableError*>(&error);
    // A commit may still reach the database after this error. Recording the failure of one table is enough to
    // make the database refuse it.
    const VaultTable& table = failure != nullptr ? failure->table() : vault.tables.front();
    const std::string problem = describe_vault_error(context, error);
    log_line(fmt::format("{}error: {}", failure != nullptr ? table.table_name() + ": " : "", problem));
    if (job.loader().dry_run) return 1;
    context.control.disconnect();
    record_failed_landing(context.control.get(), job.run, {table.table_name(), vault.lake_table(table)},
                          problem);
    if (!report_tables(context)) return failure != nullptr ? failure->exit_code() : exit_temporary_failure;
    log_line("it has landed despite the error");
    return 0;
  }
  report_tables(context);
  if (job.loader().trial) write_comparisons_with_live_tables(context);
  return 0;
}

}  // namespace freshet::loader
