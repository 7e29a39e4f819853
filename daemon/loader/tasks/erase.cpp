// An erasure has four steps, and can be run again after a crash in any of them:
//
// 1. The keyed hashes of the values are recorded, so that no later run lands them.
// 2. One commit writes each affected table anew, without the rows.
// 3. The snapshots that have the old versions of those tables are expired.
// 4. Their files are deleted, and the values are removed from statistics and logs.
#include <fmt/format.h>

#include <algorithm>

#include "lake/erasures.h"
#include "loader/duckdb/column_aliases.h"
#include "loader/duckdb/sql_text.h"
#include "loader/landing/quarantined_rows.h"
#include "loader/landing/schema_commit.h"
#include "loader/repair/historical_rows.h"
#include "loader/repair/purge_history.h"
#include "loader/repair/vault_erasure.h"
#include "loader/reporting/log.h"
#include "loader/tasks/tasks.h"
#include "text/messages.h"
#include "text/strings.h"

namespace freshet::loader {
namespace {

class Erasure {
 public:
  Erasure(LoadContext& context, const std::vector<std::string>& arguments)
      : context_{context},
        dry_run_{context.job.loader().dry_run},
        table_{find_table_with_comments(context, arguments.at(0), arguments.at(1))},
        values_{context, table_, arguments.at(2),
                std::vector<std::string>(arguments.begin() + 3, arguments.end())},
        column_{table_.columns[values_.column()].name} {}

  void run() {
    context_.lake.require_catalog_not_restored();
    lock_vaults();
    plan();
    context_.control.disconnect();
    const bool has_matches =
        std::ranges::any_of(affected_, [](const Affected& one) { return one.rows + one.old_rows > 0; });
    if (!has_matches && !was_erased_before())
      throw std::runtime_error{
          fmt::format("no row of {} has such a value in {}, in any snapshot or vault, so nothing is changed. "
                      "Letter case counts",
                      table_.full_name(), column_)};
    // An earlier erasure may have stopped after its commit.
    const std::vector<SnapshotRecord> lost =
        list_snapshots_with_tables(database(), table_names(), !has_matches);
    require_vaults_up_to_date(lost);
    report(lost, has_matches);
    if (dry_run_) return;
    record_erasure(database(), context_.load.name, target(), column_, values_.hashes());
    if (has_matches) rewrite_tables();
    expire_snapshots();
    purge_erased_rows_from_history(context_, table_names(), vaults_, values_);
    for (const RunIdAndToken lock : vault_locks_)
      static_cast<void>(
          finish_run(database(), lock,
                     {RunStatus::succeeded, std::nullopt, "rows of " + table_.full_name() + " were erased"}));
    log_line("the values are erased, and rows that have them will not land in this table again");
  }

 private:
  struct Affected : TableErasure {
    std::int64_t rows = 0;
    std::int64_t old_rows = 0;  // They are only in the files of older snapshots.
  };

  Database& database() { return context_.control.get(); }
  [[nodiscard]] LandingTarget target() const { return {table_.name, table_.full_name()}; }

  [[nodiscard]] std::vector<std::string> table_names() const {
    std::vector<std::string> names;
    for (const Affected& one : affected_) names.push_back(one.table.full_name());
    return names;
  }

  // If the run fails, these locks are freed with its own.
  void lock_vaults() {
    for (const BuiltVaultTable& built : list_vault_tables(database())) {
      if (std::ranges::count(built.record.feeds, lower_case(table_.full_name()),
                             &VaultSourceRecord::source) == 0)
        continue;
      if (!vaults_.insert(built.load).second) continue;
      const auto lock =
          dry_run_ ? std::nullopt : take_lock_for_maintenance(database(), context_.job.run, built.load);
      if (dry_run_ ? find_lock(database(), built.load).has_value() : !lock)
        throw std::runtime_error{built.load.text() +
                                 " is running, and reads this table; wait for it, or cancel it"};
      if (lock) vault_locks_.push_back(*lock);
    }
  }

  std::int64_t count_rows(const TableErasure& erasure) {
    if (!erasure.lost_rows.empty()) return context_.duckdb.count(erasure.lost_rows);
    return context_.duckdb.count(lake_table_name(erasure.table.schema, erasure.table.name) + " where " +
                                 erasure.condition);
  }

  void add_by_column(const LakeTable& table, const std::string& name,
                     std::string (*condition)(const std::string&)) {
    Affected& added = affected_.emplace_back(Affected{{table, "false"}});
    const ColumnDefinition* column = table.find(name);
    if (column == nullptr) return;
    const auto index = static_cast<std::size_t>(column - table.columns.data());
    added.condition = condition(quote_identifier(column->name));
    added.rows = count_rows(added);
    const std::string in_files = rows_in_any_data_file_sql(context_, table, table_, {index}) + " where " +
                                 condition(column_alias(index));
    added.old_rows = std::max<std::int64_t>(context_.duckdb.count(in_files) - added.rows, 0);
  }

  void plan() {
    const auto equals = [](const std::string& value) { return ErasedValues::equals_sql(value); };
    add_by_column(table_, column_, equals);
    if (const auto quarantine = find_quarantine_table(context_, table_.schema, table_.name))
      add_by_column(*quarantine, column_, equals);
    if (const auto rejected = context_.find_table(table_.schema, Entity{.name = table_.name}.rejected_name());
        rejected && !rejected->load) {
      add_by_column(*rejected, "text", ErasedValues::mentions_sql);
      // A reason may quote a cell.
      affected_.back().condition += " or " + ErasedValues::mentions_sql("regexp_extract(reason, '''.*''')");
    }
    for (const LoadName& vault : vaults_) {
      for (TableErasure& erasure : plan_vault_erasure(context_, vault, table_, values_)) {
        const std::int64_t rows = count_rows(erasure);
        // A restore may have deleted the rows from the table, and left them in its files.
        if (rows > 0 || files_may_hold_deleted_rows(database(), erasure.table.full_name()))
          affected_.push_back({std::move(erasure), rows});
      }
    }
  }

  bool was_erased_before() {
    return std::ranges::includes(read_erasures(database(), context_.load.name, target())[column_],
                                 values_.hashes());
  }

  // A vault can read a table's last landing in any later snapshot. It needs the landing's own for any other.
  void require_vaults_up_to_date(const std::vector<SnapshotRecord>& lost) {
    for (const BuiltVaultTable& built : list_vault_tables(database())) {
      if (lost.empty() || !built.is_in_use) continue;
      for (const VaultSourceRecord& feed : built.record.feeds) {
        const auto would_be_lost = [&lost](const VaultSourceLanding& landing) {
          return !landing.is_latest && landing.readable_at >= lost.front().id;
        };
        if (std::ranges::any_of(list_landings_after(database(), {{feed.source, feed.seen_snapshot}}),
                                would_be_lost))
          throw std::runtime_error{
              fmt::format("{0} has not read all landings of {1} yet, and would lose that history with the "
                          "snapshots; run {0}, and then erase again",
                          built.load.text(), feed.source)};
      }
    }
  }

  void report(const std::vector<SnapshotRecord>& lost, bool has_matches) const {
    if (!has_matches)
      log_line(
          "no row has these values any more; they were erased before, and this only looks for leftovers");
    for (const Affected& one : has_matches ? affected_ : std::vector<Affected>{})
      log_line(
          fmt::format("{}: {} {}{}", one.table.full_name(), dry_run_ ? "would lose" : "loses",
                      count_with_noun(static_cast<std::size_t>(one.rows), "row"),
                      one.old_rows > 0 ? fmt::format(", and {} more in older snapshots", one.old_rows) : ""));
    if (lost.empty()) return;
    const Zone zone = Zone::named(context_.job.loader().zone).value_or(Zone{});
    log_line(
        fmt::format("it {} {} ({} to {}), so no table of the lake can be read or restored as of any time "
                    "from {} until this erasure, which is {} of time travel",
                    dry_run_ ? "would expire" : "expires", count_with_noun(lost.size(), "snapshot"),
                    lost.front().id, lost.back().id, zone.format(lost.front().at),
                    format_duration(std::max(host_now() - lost.front().at, Duration{}))));
  }

  // DELETE would leave the rows in their files, and their values in the table's statistics.
  void rewrite_tables() {
    std::vector<fs::path> folders;
    std::vector<std::string> statements;
    for (const Affected& one : affected_) {
      folders.push_back((one.table.folder / "..").lexically_normal());
      const std::string name = lake_table_name(one.table.schema, one.table.name);
      statements.push_back(fmt::format(
          "create or replace table {} as from {}", name,
          one.new_rows.empty() ? fmt::format("{} where not ({})", name, one.condition) : one.new_rows));
      add_comment_statement(statements, "table " + name, "", one.table.comment);
      for (const auto& [column, comment] : one.table.column_comments)
        add_comment_statement(
            statements, fmt::format("column {}.{}", name, quote_identifier(one.table.find(column)->name)), "",
            comment);
    }
    context_.lake.commit(context_.load.name.text() + ": an erasure from " + table_.name,
                         {context_.job.run.id, "rewrite"}, folders, [&] {
                           for (const std::string& statement : statements) context_.duckdb.execute(statement);
                         });
  }

  void expire_snapshots() {
    const std::vector<SnapshotRecord> old = list_snapshots_with_tables(database(), table_names(), true);
    if (old.empty()) return;
    require_vaults_up_to_date(old);  // Other loads may have landed meanwhile.
    context_.duckdb.execute(fmt::format(
        "call ducklake_expire_snapshots('lake', versions => [{}])",
        join_mapped(old, ", ", [](const SnapshotRecord& snapshot) { return std::to_string(snapshot.id); })));
  }

  LoadContext& context_;
  bool dry_run_;
  LakeTable table_;
  ErasedValues values_;
  std::string column_;
  std::set<LoadName> vaults_;  // Those that read the table.
  std::vector<RunIdAndToken> vault_locks_;
  std::vector<Affected> affected_;
};

}  // namespace

int erase(const Job& job) {
  const std::vector<std::string>& arguments = job.loader().arguments;
  for (std::size_t index = 3; index < arguments.size(); ++index)
    add_secret_to_log_redaction(arguments[index]);
  LoadContext context{job, job.loader().dry_run ? Lake::Access::read : Lake::Access::write_if_exists};
  if (!job.loader().dry_run) mark_run_partial(context.control.get(), job.run);
  Erasure{context, arguments}.run();
  return 0;
}

}  // namespace freshet::loader
