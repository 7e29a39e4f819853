#include <fmt/format.h>

#include <set>

#include "lake/location.h"
#include "lake/snapshots.h"
#include "lake/vaults.h"
#include "lake/writer_role.h"
#include "loader/context/load_context.h"
#include "loader/duckdb/connection.h"
#include "loader/duckdb/sql_text.h"
#include "loader/ducklake/lake.h"
#include "loader/reporting/errors.h"
#include "loader/reporting/log.h"
#include "loader/tasks/tasks.h"
#include "store/store.h"
#include "text/messages.h"
#include "text/strings.h"

namespace freshet::loader {
namespace {

// A larger file gains nothing by being merged, and would be written again each day.
constexpr std::int64_t small_file_bytes = 32'000'000;
constexpr double deleted_fraction_to_rewrite = 0.2;

std::string file_count_and_size_text(const std::vector<FileOrObjectInfo>& files) {
  std::int64_t bytes = 0;
  for (const FileOrObjectInfo& file : files) bytes += file.bytes;
  return fmt::format("{} ({:.2f} MB)", count_with_noun(files.size(), "file"),
                     static_cast<double>(bytes) / 1e6);
}

class LakeMaintenance {
 public:
  explicit LakeMaintenance(LoadContext& context)
      : context_{context},
        duckdb_{context.duckdb},
        settings_{std::get<LakeMaintenanceLoad>(context.load.work.value())},
        run_{context.job.run},
        dry_run_{context.job.loader().dry_run} {}

  int run() {
    context_.lake.require_catalog_not_restored();
    const std::vector<FileOrObjectInfo> before = data_files();
    if (!dry_run_ && has_inlined_rows(database()))
      duckdb_.execute("call ducklake_flush_inlined_data('lake')");
    expire_snapshots();
    bool all_compacted = true;
    for (const CompactionCandidate& candidate :
         find_compaction_candidates(database(), small_file_bytes, deleted_fraction_to_rewrite))
      all_compacted = compact(candidate) && all_compacted;
    delete_unused_files();
    delete_orphans();
    log_line(dry_run_ ? "a dry run: nothing was changed; the lake has " + file_count_and_size_text(before)
                      : fmt::format("the lake had {}, and has {}", file_count_and_size_text(before),
                                    file_count_and_size_text(data_files())));
    return all_compacted ? 0 : exit_temporary_failure;
  }

 private:
  Database& database() { return context_.control.get(); }
  [[nodiscard]] std::string past_or_dry_run_verb(const char* done, const char* would) const {
    return dry_run_ ? fmt::format("would {}", would) : done;
  }

  // Only files with the names that DuckLake and freshet give. Anything else in the folder must not be
  // deleted.
  std::vector<FileOrObjectInfo> data_files() const {
    const fs::path& data_path = context_.lake.data_path();
    std::vector<FileOrObjectInfo> files = list_stored_files(data_path);
    for (const FileOrObjectInfo& file : files) {
      if (file.path.filename() == lake_id_file && file.path != data_path / lake_id_file)
        throw configuration_error(fmt::format("{} contains another lake, in {}; move one of the two lakes",
                                              data_path.string(), file.path.parent_path().string()));
    }
    std::erase_if(files, [](const FileOrObjectInfo& file) {
      const std::string name = file.path.filename();
      return !name.ends_with(".parquet") || !(name.starts_with("ducklake-") || name.starts_with("freshet-"));
    });
    return files;
  }

  static void keep_snapshots_held_by(std::vector<std::int64_t>& old,
                                     const std::optional<SnapshotNeededByVault>& hold) {
    if (!hold) return;
    if (const std::size_t kept =
            std::erase_if(old, [&hold](std::int64_t id) { return id >= hold->snapshot; }))
      log_line(fmt::format("kept {} that {} has not read yet", count_with_noun(kept, "older snapshot"),
                           hold->load.text()));
  }

  void expire_snapshots() {
    std::vector<std::int64_t> old =
        expirable_snapshots(database(), retention_cutoff(database(), settings_.keep_snapshots, run_.id));
    keep_snapshots_held_by(old, oldest_snapshot_held_by_vaults(database()));
    if (const auto config =
            old.empty() ? std::nullopt : active_or_local_config(database(), context_.job.config_folder))
      keep_snapshots_held_by(old, oldest_snapshot_of_unread_sources(database(), *config));
    if (!old.empty() && !dry_run_)
      duckdb_.execute(
          fmt::format("call ducklake_expire_snapshots('lake', versions => [{}])", fmt::join(old, ", ")));
    log_line(fmt::format("{} {}", past_or_dry_run_verb("expired", "expire"),
                         count_with_noun(old.size(), "snapshot")));
  }

  // The run under which the table may be rewritten. Nothing while a load that may write the table is running.
  std::optional<RunIdAndToken> lock_for(const CompactionCandidate& candidate) {
    if (candidate.load) return take_lock_for_maintenance(database(), run_, *candidate.load);
    return is_any_run_writing_to_lake(database()) ? std::nullopt : std::optional{run_};
  }

  // Returns false if it fails. The other tables are still compacted.
  bool compact(const CompactionCandidate& candidate) {
    const std::string name = candidate.schema + "." + candidate.table;
    const std::string what =
        fmt::format("{} and {} with many deletes",
                    count_with_noun(static_cast<std::size_t>(candidate.small_files), "small file"),
                    candidate.files_with_many_deletes);
    if (dry_run_) {
      log_line(fmt::format("{}: would rewrite {}", name, what));
      return true;
    }
    const auto lock = lock_for(candidate);
    if (!lock) {
      log_line(fmt::format("{}: skipped, as {} is running", name,
                           candidate.load ? candidate.load->text() : "a load that may write it"));
      return true;
    }
    Outcome outcome{RunStatus::succeeded, std::nullopt,
                    fmt::format("{} rewrote {} of {}", context_.load.name.text(), what, name)};
    try {
      if (candidate.small_files > 0)
        rewrite(*lock, candidate, "merge_adjacent_files",
                fmt::format("max_file_size => {}", small_file_bytes));
      if (candidate.files_with_many_deletes > 0)
        rewrite(*lock, candidate, "rewrite_data_files",
                fmt::format("delete_threshold => {}", deleted_fraction_to_rewrite));
      log_line(fmt::format("{}: rewrote {}", name, what));
    } catch (const std::runtime_error& error) {
      context_.control.disconnect();
      outcome = {RunStatus::failed, std::nullopt, sanitize_for_log(error.what())};
      log_line(fmt::format("{}: error: {}", name, outcome.reason));
    }
    if (candidate.load) static_cast<void>(finish_run(database(), *lock, outcome));
    return outcome.status == RunStatus::succeeded;
  }

  void rewrite(RunIdAndToken run, const CompactionCandidate& candidate, const char* function,
               const std::string& option) {
    const CatalogTable table = list_tables(database(), candidate.schema, candidate.table).at(0);
    context_.lake.commit(
        context_.load.name.text() + ": " + table.full_name(), {run.id, "rewrite"}, {table.folder}, [&] {
          duckdb_.execute(fmt::format("call ducklake_{}('lake', {}, schema => {}, {})", function,
                                      quote_literal(table.name), quote_literal(table.schema), option));
        });
  }

  // Deletes the files that no snapshot uses. A landing cannot be reading them: it reads only its own tables,
  // and was not running when they were rewritten. A vault, dbt or a command can, so files that were in use
  // when it began are kept.
  void delete_unused_files() {
    const auto since = start_of_oldest_reading_run(database());
    const std::string which =
        since ? fmt::format("older_than => {}::timestamptz", quote_literal(timestamp_text(*since)))
              : "cleanup_all => true";
    std::vector<FileOrObjectInfo> files = data_files();
    std::set<std::string> names;
    for (const TextRow& row : duckdb_.query(
             fmt::format("from ducklake_cleanup_old_files('lake', {}, dry_run => {})", which, dry_run_)))
      names.insert(fs::path{row.at(0).value()}.filename());
    std::erase_if(files,
                  [&names](const FileOrObjectInfo& file) { return !names.contains(file.path.filename()); });
    log_line(fmt::format("{} {} that no snapshot needs{}", past_or_dry_run_verb("deleted", "delete"),
                         file_count_and_size_text(files),
                         dry_run_ ? ", and the files that the steps above would free" : ""));
  }

  // An orphan is a file that the catalog does not know. The files are listed before the catalog is read, and
  // a file is deleted only if it is older than every run that could still commit it.
  void delete_orphans() {
    const Instant cutoff = retention_cutoff(database(), settings_.keep_orphans, run_.id) - 1min;
    std::vector<FileOrObjectInfo> files = data_files();
    const std::vector<std::string> listed = file_names_in_catalog(database());
    const std::set<std::string> known{listed.begin(), listed.end()};
    std::erase_if(files, [&](const FileOrObjectInfo& file) {
      return file.modified >= cutoff || known.contains(file.path.filename());
    });
    if (!dry_run_) {
      for (const FileOrObjectInfo& file : files) remove_stored_file(file.path);
    }
    log_line(fmt::format("{} {} that failed runs left behind", past_or_dry_run_verb("deleted", "delete"),
                         file_count_and_size_text(files)));
  }

  LoadContext& context_;
  DuckDb& duckdb_;
  const LakeMaintenanceLoad& settings_;
  RunIdAndToken run_;
  bool dry_run_;
};

}  // namespace

int maintain_lake(const Job& job) {
  LoadContext context{job, Lake::Access::write_if_exists};
  if (context.lake.exists()) return LakeMaintenance{context}.run();
  log_line("there is no lake yet");
  return 0;
}

}  // namespace freshet::loader
