#include "loader/vault/read_landings.h"

#include <fmt/core.h>

#include <map>
#include <set>
#include <tuple>

#include "loader/duckdb/column_aliases.h"
#include "loader/reporting/errors.h"
#include "loader/reporting/log.h"
#include "loader/sources/column.h"
#include "loader/vault/key_types.h"
#include "loader/vault/source_batch.h"
#include "loader/vault/staged_table.h"
#include "loader/vault/table_sql.h"
#include "loader/vault/update_derived.h"
#include "text/messages.h"
#include "text/strings.h"

namespace freshet::loader {
namespace {

// The landings that a feed has skipped since the last that it read.
struct SkippedLandings {
  std::size_t landings = 0;
  std::vector<RunId> runs_missing_a_column;
};

class LandingReader {
 public:
  LandingReader(LoadContext& context, VaultPlan& plan, std::int64_t reset_snapshot)
      : duckdb_{context.duckdb},
        plan_{plan},
        load_{context.load.name},
        current_entity_{context.current_entity},
        reset_snapshot_{reset_snapshot} {}

  // Satellites come first. They also add their keys to their hub or link, which then usually need not read
  // the landing again.
  void read(const VaultSourceLanding& landing) {
    DuckDbTransaction same_snapshot{duckdb_};
    keys_added_.clear();
    // NOLINTNEXTLINE(modernize-loop-convert): the views of GCC 12 do not compile with Clang.
    for (auto target = plan_.targets.rbegin(); target != plan_.targets.rend(); ++target) {
      for (VaultTableSource& feed : target->feeds) {
        if (feed.record.source != landing.lake_table || feed.record.seen_snapshot >= landing.snapshot)
          continue;
        current_entity_.set(target->name());
        try {
          prefix_errors_with_table_name(*target, [&] { read_or_skip(landing, *target, feed); });
        } catch (const VaultTableError& failure) {
          const bool must_land_again = landing.is_latest && !missing_column(landing, *target, feed).empty();
          throw VaultTableError{
              failure.table(),
              {failure.exit_code(),
               fmt::format("{}: {}. {}`freshet lake reset {}` lets the next run skip what it cannot read",
                           describe_landing(landing, feed), failure.what(),
                           must_land_again ? "Once it has landed again, " : "", load_.text())}};
        }
      }
    }
    same_snapshot.commit();
  }

 private:
  static std::string describe_landing(const VaultSourceLanding& landing, const VaultTableSource& feed) {
    return fmt::format("the landing of {} by run {}", feed.source->text(), to_string(landing.run));
  }

  // A column that the vault table needs, and that the source lacked in this landing. The staged table keeps
  // such a column, and fills it with NULL. Empty if there is none.
  static std::string missing_column(const VaultSourceLanding& landing, const VaultTablePlan& target,
                                    const VaultTableSource& feed) {
    const VaultStagingTable& staged = *feed.staged;
    std::set<std::string> needed = lower_case_set(staged.current_names(feed.record.key));
    needed.merge(lower_case_set(staged.current_names(target.table->listed_columns())));
    for (const std::string& column : staged.current_names(landing.provenance.lacks)) {
      if (needed.contains(lower_case(column))) return column;
    }
    return "";
  }

  static std::string restore_column_advice(const std::string& column, const VaultTableSource& feed) {
    return fmt::format(
        "; if it has another name there, give the entity `columns: {{{0}: {{from: [{0}, OTHER_NAME]}}}}`, "
        "and run `freshet lake reset {1} {2}` and `freshet run {1}`{3}",
        column, feed.source->load.text(), feed.source->entity,
        lower_case_set(feed.record.key).contains(lower_case(column))
            ? ""
            : "; or take it out of the satellite's columns:");
  }

  // Empty if the landing can be read.
  std::string why_unreadable(const VaultSourceLanding& landing, const VaultTablePlan& target,
                             const VaultTableSource& feed) {
    if (!landing.readable_at) return "its snapshot expired before the vault read it";
    if (const std::string column = missing_column(landing, target, feed); !column.empty())
      return "the source no longer has the column " + column;
    ColumnIndexes indexes = target.satellite_columns;
    indexes.insert(indexes.end(), feed.key.begin(), feed.key.end());
    for (const std::size_t index : indexes) {
      const std::string query = feed.staged->unconvertible_text_sql(index, landing, feed.record.seen_run);
      const ColumnMapping& column = feed.staged->schema().columns[index];
      for (const TextRow& row : query.empty() ? std::vector<TextRow>{} : duckdb_.query(query))
        return fmt::format("the column {} held {}, and has since been given the type {}", column.name,
                           quote(row[0].value()), column.type);
    }
    return "";
  }

  void read_or_skip(const VaultSourceLanding& landing, VaultTablePlan& target, VaultTableSource& feed) {
    if (const std::string why = why_unreadable(landing, target, feed); !why.empty())
      return skip(landing, target, feed, why);
    SkippedLandings skipped = std::exchange(skipped_landings_[&feed], {});
    if (skipped.landings > 1)
      log_line(fmt::format("{}: also skips {} after that one", target.name(),
                           count_with_noun(skipped.landings - 1, "landing")));
    add_batch({duckdb_, plan_.vault.hash, feed, landing, landing.snapshot <= reset_snapshot_,
               skipped.landings > 0, std::move(skipped.runs_missing_a_column)},
              target);
    std::tie(feed.record.seen_snapshot, feed.record.seen_run) = std::pair{landing.snapshot, landing.run};
  }

  // Throws if the landing must not be skipped. Its rows that are still in the table are read with the next
  // landing.
  void skip(const VaultSourceLanding& landing, const VaultTablePlan& target, const VaultTableSource& feed,
            const std::string& why) {
    // A feed that has read nothing yet starts from the history that the lake still holds.
    const bool is_new = feed.record.seen_snapshot == 0;
    const std::string column = missing_column(landing, target, feed);
    if (landing.is_latest || !(is_new || landing.snapshot <= reset_snapshot_))
      throw configuration_error(
          why + (landing.is_latest && !column.empty() ? restore_column_advice(column, feed) : ""));

    SkippedLandings& skipped = skipped_landings_[&feed];
    // This is not needed after a merge, which writes a row again once its value is back.
    if (!column.empty() && (landing.provenance.keyed_by.empty() || is_change_log(landing)))
      skipped.runs_missing_a_column.push_back(landing.run);
    if (skipped.landings++ > 0) return;
    const std::string text = fmt::format("skips {}: {}", describe_landing(landing, feed), why);
    if (is_new && !landing.readable_at) return log_line(target.name() + ": " + text);
    log_warning(target.name(), text);
  }

  static void add_versions(VaultSourceBatch& batch, VaultTablePlan& target) {
    if (target.table->kind == VaultTable::Kind::status) {
      add_status_satellite_rows(batch, target);
    } else if (target.table->kind == VaultTable::Kind::effectivity) {
      add_effectivity_rows(batch, target);
    } else if (!target.table->multi_active.empty()) {
      add_multi_active_versions(batch, target);
    } else {
      add_satellite_versions(batch, target);
    }
    target.is_empty = false;
  }

  void add_batch(VaultSourceBatch batch, VaultTablePlan& target) {
    const bool has_versions = target.table->has_versions();
    VaultTablePlan& parent = has_versions ? *target.parents.front() : target;
    const auto [entry, is_first] =
        keys_added_.try_emplace({&parent, batch.feed.key, batch.feed.record.seen_run});
    const bool adds_keys = is_first || batch.skips_bad_rows;
    if (adds_keys || has_versions) entry->second = read_vault_source_batch(batch, target);
    if (adds_keys) add_business_keys(batch, parent);
    if (has_versions) add_versions(batch, target);

    const auto reject = [&](std::int64_t rows, const char* why) {
      if (rows > 0)
        log_warning(target.name(), fmt::format("leaves out {} of {}, {}",
                                               count_with_noun(static_cast<std::size_t>(rows), "row"),
                                               describe_landing(batch.landing, batch.feed), why));
      target.rows.rejected += rows;
    };
    reject(entry->second.rejected, "with no business key");
    reject(batch.skipped_rows, "which the vault would refuse without the reset");
    target.rows.read += entry->second.read;
  }

  DuckDb& duckdb_;
  VaultPlan& plan_;
  const LoadName& load_;
  EntityProgressRecorder& current_entity_;
  std::int64_t reset_snapshot_;
  std::map<const VaultTableSource*, SkippedLandings> skipped_landings_;
  // For the current landing: which key columns have been added to which hub or link, and from which run on.
  std::map<std::tuple<const VaultTablePlan*, ColumnIndexes, RunId>, RowCounts> keys_added_;
};

}  // namespace

void read_vault_source_landings(LoadContext& context, VaultPlan& plan, std::int64_t reset_snapshot) {
  DuckDb& duckdb = context.duckdb;
  for (const VaultTablePlan& target : plan.targets) {
    if (!target.table->is_derived()) create_added_rows_table(duckdb, target);
  }
  LandingReader reader{context, plan, reset_snapshot};
  for (const VaultSourceLanding& landing : plan.landings) reader.read(landing);
  for (VaultTablePlan& target : plan.targets) {
    context.current_entity.set(target.name());
    if (target.table->is_derived()) {
      plan_derived_table_update(duckdb, target, reset_snapshot > 0);
      continue;
    }
    target.rows.inserted = duckdb.count(new_vault_rows_sql(target));
    if (target.rows.inserted > 0)
      prefix_errors_with_table_name(target, [&] { require_same_key_format_in_all_sources(duckdb, target); });
  }
}

}  // namespace freshet::loader
