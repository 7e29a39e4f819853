#include <fmt/core.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <set>

#include "cli/command.h"
#include "cli/control_session.h"
#include "cli/load_lookup.h"
#include "cli/manual_run.h"
#include "cli/output/diagnostics.h"
#include "cli/output/trial_report.h"
#include "cli/scratch_lake.h"
#include "config/model/selector.h"
#include "control/loads.h"
#include "control/runs.h"
#include "database/private_postgres.h"
#include "lake/check_results.h"
#include "lake/landings.h"
#include "planner/blackouts.h"
#include "text/messages.h"

namespace freshet::cli {
namespace {

using TrialStatus = TrialLoadResult::Status;

// While it exists, the runs' logs go to standard error, so that standard output has only the report.
class OutputToStandardError {
 public:
  OutputToStandardError() { ::dup2(STDERR_FILENO, STDOUT_FILENO); }
  OutputToStandardError(const OutputToStandardError&) = delete;
  OutputToStandardError& operator=(const OutputToStandardError&) = delete;
  ~OutputToStandardError() {
    static_cast<void>(std::fflush(stdout));
    ::dup2(output_.get(), STDOUT_FILENO);
  }

 private:
  FileDescriptor output_ = duplicate_descriptor(STDOUT_FILENO);
};

// The tables of the load by their entity, with the checks that a run on a sample leaves out.
std::vector<std::pair<std::string, TrialTableResult>> tables_to_report(const Load& load, bool is_sample) {
  std::vector<std::pair<std::string, TrialTableResult>> tables;
  for (const VaultTable& table : load.vault() != nullptr ? load.vault()->tables : std::vector<VaultTable>{})
    tables.emplace_back(table.table_name(), TrialTableResult{load.vault()->lake_table(table)});
  for (const Entity& entity : load.checked_tables()) {
    TrialTableResult table{load.uses_the_lake() ? entity.lake_table() : entity.name};
    for (const Check& check : entity.checks) {
      if (is_sample && load.uses_the_lake() && check_needs_all_rows(check))
        table.skipped_checks.push_back(check.name);
    }
    tables.emplace_back(entity.name, std::move(table));
  }
  return tables;
}

TrialLoadResult read_tried_load(const DatabaseAddress& scratch, const Load& load, bool is_sample) {
  Database database{scratch};
  const Run run = list_runs(database, {.loads = {load.name}}).at(0);
  if (run.status == RunStatus::cancelled)
    throw std::runtime_error{
        fmt::format("interrupted; the live lake has not changed, and `freshet try --clean` removes the "
                    "scratch lake in {}",
                    scratch.state_dir.string())};
  TrialLoadResult tried{load.name, TrialStatus::succeeded, "", run.warnings};
  if (run.status != RunStatus::succeeded)
    std::tie(tried.status, tried.reason) = std::pair{TrialStatus::failed, run.reason};

  const std::vector<LandingHistoryEntry> landings = list_landings(database, {.runs = {run.id}});
  const CheckResults checks = list_check_results_of_runs(database, {run.id});
  const std::vector<TableComparison> comparisons = read_table_comparisons(scratch.state_dir, load.name);
  for (auto& [entity, table] : tables_to_report(load, is_sample)) {
    if (const auto found = std::ranges::find(landings, entity, &LandingHistoryEntry::entity);
        found != landings.end())
      table.problem = found->problem;
    if (const auto found = std::ranges::find(comparisons, entity, &TableComparison::entity);
        found != comparisons.end())
      table.comparison = *found;
    for (const StoredCheckResult& check : checks) {
      if (check.entity == entity) table.checks.push_back(static_cast<const CheckResult&>(check));
    }
    tried.tables.push_back(std::move(table));
  }
  return tried;
}

class TryCommand final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"try", "Run loads into a scratch lake, and compare their tables with the live ones",
            "  freshet try Sales_Shop --limit 1000        a quick look at an edited load file\n"
            "  freshet try 'Sales_Shop+' --format markdown   with all that is below it, for a pull request\n"
            "  freshet try --clean                        remove the scratch lake"};
  }

  void declare(Flags& flags) override {
    flags.optional_argument("SELECTOR", selector_, selector_help);
    flags.count("--limit", limit_, 1'000'000'000, "Read at most this many rows of each source table");
    flags.choice("--format", format_, {"text", "markdown", "json"}, "How to print the report. Default: text");
    flags.json(json_);
    flags.flag("--run-commands", run_commands_,
               "Also run commands and remote jobs. freshet cannot keep their effects away from live data");
    flags.flag("--without-live", without_live_,
               "Do not connect to the live database, and compare with nothing");
    flags.flag("--force", force_, "Read a source even during its load's blackout");
    flags.flag("--clean", clean_, "Remove the scratch lake");
  }

  ExitCode run(const HostSettings& host) override {
    if (clean_ != selector_.empty()) throw std::invalid_argument{"give either the loads to try, or --clean"};
    const DatabaseAddress live = host.address_as_service_user();
    if (clean_) return clean(live.state_dir);

    const ConfigFiles files = read_config_from_flag_or_default(host, nullptr);
    const Config config = compile_config_or_throw(files).config.value();
    const std::vector<Load> loads = selected_loads(files, config);
    const ScratchLake scratch{live.state_dir};
    const Trial trial = prepare(scratch, loads, live);
    spdlog::info("trying {} of {} in the scratch lake; `freshet try --clean` removes that lake",
                 count_with_noun(loads.size(), "load"), files.folder.string());

    TrialReport report{scratch.address().state_dir, !trial.live_lake.empty(), trial.row_limit};
    for (const Load& load : loads) {
      if (std::string reason = reason_to_skip(load); !reason.empty()) {
        report.loads.push_back({load.name, TrialStatus::skipped, std::move(reason)});
        continue;
      }
      const OutputToStandardError logs;
      std::optional<ControlSession> session{scratch.address()};
      register_load(session->database(), load.name);
      run_load_manually(session, files, config, {.load = &load, .trial = trial});
      report.loads.push_back(read_tried_load(scratch.address(), load, limit_ > 0));
      if (report.loads.back().status == TrialStatus::failed) missing_loads_.insert(load.name);
    }
    report.print(json_ ? "json" : format_);
    if (missing_loads_.empty()) return ExitCode::ok;
    spdlog::info("the live lake has not changed; `freshet try --clean` removes the scratch lake");
    return ExitCode::failure;
  }

 private:
  static ExitCode clean(const fs::path& state_dir) {
    const fs::path folder = ScratchLake::folder_in(state_dir);
    const bool exists = fs::exists(folder);
    if (exists) ScratchLake{state_dir}.remove();
    fmt::print("{} {}\n", exists ? "removed the scratch lake in" : "there is no scratch lake in",
               folder.string());
    return ExitCode::ok;
  }

  // Upstreams first.
  [[nodiscard]] std::vector<Load> selected_loads(const ConfigFiles& files, const Config& config) const {
    std::vector<Load> loads;
    for (const LoadName& name : is_selector(selector_) ? select_loads_in_config(config, selector_)
                                                       : std::vector{LoadName{selector_}}) {
      const Load* scheduled = config.find(name);
      const bool is_complete = scheduled != nullptr && (scheduled->work || is_selector(selector_));
      Load& load =
          loads.emplace_back(is_complete ? *scheduled : read_load_for_manual_run(files, config, name));
      if (load.uses_the_lake()) load.kubernetes.reset();  // A pod could not reach the scratch lake.
    }
    return loads;
  }

  [[nodiscard]] Trial prepare(const ScratchLake& scratch, const std::vector<Load>& loads,
                              const DatabaseAddress& live) const {
    const bool has_live_database = !without_live_ && (!live.is_private() || PrivatePostgres{live}.exists());
    Trial trial = scratch.prepare(loads, has_live_database ? &live : nullptr);
    if (limit_ > 0) trial.row_limit = limit_;
    return trial;
  }

  // Empty if the load can run.
  std::string reason_to_skip(const Load& load) {
    if (!load.work) return "it has no load file";
    if (std::holds_alternative<LakeMaintenanceLoad>(*load.work))
      return "maintenance is only for the live lake";
    if ((load.command() != nullptr || load.http() != nullptr || load.dbt() != nullptr) && !run_commands_)
      return "freshet cannot contain what a command or a remote job does; --run-commands runs it anyway";
    std::string reason;
    for (const LoadName& upstream : load.after) {
      if (missing_loads_.contains(upstream))
        reason = "its upstream " + upstream.text() + " has not succeeded";
    }
    if (const auto why = find_blocking_blackout(load, load.usual_run_time(), host_now(), load.zone);
        why && !force_)
      reason = *why + "; --force runs it anyway";
    if (!reason.empty()) missing_loads_.insert(load.name);
    return reason;
  }

  std::string selector_;
  std::int64_t limit_ = 0;
  std::string format_ = "text";
  bool json_ = false;
  bool run_commands_ = false;
  bool without_live_ = false;
  bool force_ = false;
  bool clean_ = false;
  std::set<LoadName> missing_loads_;  // They should have succeeded, and have not.
};

}  // namespace

CommandPtr try_command() { return std::make_unique<TryCommand>(); }

}  // namespace freshet::cli
