#include "master/reload.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include "config/compile.h"
#include "config/git_revision.h"
#include "config/scripts.h"
#include "control/loads.h"
#include "control/promises.h"
#include "control/renames.h"
#include "os/git.h"
#include "text/messages.h"

namespace freshet {
namespace {

std::string list_errors(const Diagnostics& diagnostics) {
  constexpr int most_listed = 20;
  std::string lines;
  int listed = 0;
  for (const Diagnostic& diagnostic : diagnostics) {
    if (diagnostic.severity == Severity::error && listed++ < most_listed)
      lines += diagnostic_headline(diagnostic) + "\n";
  }
  return lines;
}

// Only valid files are stored, so a password that was written into a file never reaches the database.
ConfigFiles files_in_force(const ConfigFiles& read, const Config& config, const std::set<LoadName>& kept,
                           const ConfigFiles& last_good) {
  ConfigFiles in_force{.scheduler = read.scheduler,
                       .environment = read.environment,
                       .overlay = read.overlay,
                       .calendar_files = read.calendar_files};
  for (const auto& [name, load] : config.loads) {
    const auto& files = kept.contains(name) ? last_good.load_files : read.load_files;
    if (const auto file = files.find(name); file != files.end()) in_force.load_files.insert(*file);
  }
  return in_force;
}

// Where a config comes from.
struct ConfigOrigin {
  std::string commit;
  std::string reason;
};

ConfigOrigin origin_of(const ConfigFiles& files, const Config& config, const std::string& given_reason) {
  const std::string commit = checked_out_commit(files.folder).value_or("");
  if (!given_reason.empty() || commit.empty()) return {commit, given_reason};
  return {commit, config_files_match_commit(files_in_force(files, config, {}, {}), files.folder, commit)
                      ? summary_of_commit(files.folder, commit)
                      : "an edit that is not committed"};
}

LoadRenames renames_to_make(const Config& config, const SchedulerStateCache& cache) {
  const Config none;
  return find_renames(cache.config() ? *cache.config() : none, config,
                      [&cache](const LoadName& name) { return cache.states().contains(name); });
}

// A scheduler file that is cut off between two loads is still valid. The missing loads would stop, and so
// would their alerts.
std::optional<Diagnostic> find_vanished_loads(const ConfigFiles& files, const Config& config,
                                              const SchedulerStateCache& cache) {
  if (!cache.config()) return std::nullopt;
  const LoadRenames renames = renames_to_make(config, cache);
  std::vector<LoadName> vanished;
  for (const auto& [name, load] : cache.config()->loads) {
    if (!config.loads.contains(name) && !renames.contains(name) && files.load_files.contains(name))
      vanished.push_back(name);
  }
  if (vanished.empty()) return std::nullopt;
  return Diagnostic{
      files.scheduler.name,
      {},
      Severity::error,
      fmt::format("it may have been cut off: it no longer lists {}{}, whose load file is still in the folder",
                  vanished.front().text(),
                  vanished.size() > 1 ? " or " + count_with_noun(vanished.size() - 1, "other load") : ""),
      "copy it again; to remove a load, delete its load file too, or run `freshet reload`"};
}

std::vector<StateAfterReload> carry_over_states(const Config& before, const Config& after,
                                                const SchedulerStateCache& cache,
                                                const LoadRenames& renames) {
  if (renames.empty()) return compute_states_after_reload(before, after, cache.states(), cache.now());
  LoadStates states = cache.states();
  apply_load_renames_to_map(states, renames);
  return compute_states_after_reload(config_with_renamed_loads(before, renames), after, states, cache.now());
}

// A reason to refuse a valid config, which only the control database shows.
struct Refusal {
  Diagnostic problem;
  bool ends_by_itself = false;
};

std::optional<Refusal> find_refusal(Database& database, const LoadStateTransaction& change,
                                    const SchedulerStateCache& cache, const ConfigFiles& files,
                                    const CompiledConfig& compiled, ReloadCause cause) {
  const Config& config = compiled.config.value();
  if (const std::string mismatch = find_environment_mismatch(files.environment, cache);
      !mismatch.empty() && cause != ReloadCause::switch_of_environment)
    return Refusal{
        {files.scheduler.name,
         {},
         Severity::error,
         mismatch,
         "check --database and --environment; `freshet reload --switch-environment` changes it on purpose"}};
  if (auto vanished =
          cause == ReloadCause::automatic ? find_vanished_loads(files, config, cache) : std::nullopt)
    return Refusal{std::move(*vanished)};
  const auto obstacle = find_rename_obstacle(database, change, renames_to_make(config, cache));
  if (!obstacle) return std::nullopt;
  return Refusal{{files.scheduler.name, compiled.positions.at(obstacle->load).renamed_from, Severity::error,
                  obstacle->problem, obstacle->suggestion},
                 obstacle->ends_by_itself};
}

// Returns a one-line summary.
std::string activate(Database& database, const LoadStateTransaction& change, const SchedulerStateCache& cache,
                     const ConfigFiles& read, const Config& compiled_config,
                     const std::set<LoadName>& bad_loads, const ConfigOrigin& origin) {
  const auto& active = cache.config();
  const LoadRenames renames = renames_to_make(compiled_config, cache);
  // A scheduler file that is given alone may have no load files beside it, and that must not erase them.
  std::set<LoadName> kept = bad_loads;
  for (const auto& [name, load] : compiled_config.loads) {
    if (!load.disabled && !load.work) kept.insert(name);
  }
  ConfigFiles last_good =
      active && !kept.empty() ? read_stored_config_files(database, active->id) : ConfigFiles{};
  apply_load_renames_to_map(last_good.load_files, renames);
  const ConfigFiles in_force = files_in_force(read, compiled_config, kept, last_good);
  const std::string hash = in_force.hash();

  const bool unchanged = active && active->hash == hash;
  if (unchanged) {
    record_config_git_commit(database, change, origin.commit);
  } else {
    // The last good version of a load file may disable a load that the invalid version enables.
    const auto patched = kept.empty() ? std::nullopt : compile_config(in_force, std::nullopt).config;
    const Config none;
    const Config& before = active ? *active : none;
    const Config& after = patched ? *patched : compiled_config;
    // For the first config, every setting would count as changed.
    std::vector<ConfigDifference> differences = compare_configs(before, after);
    if (!active)
      std::erase_if(differences,
                    [](const ConfigDifference& one) { return one.kind != ConfigDifference::Kind::added; });
    rename_loads(database, change, renames);
    activate_config(
        database, change,
        {in_force, read.hash(), origin.commit, user_name_for_audit(), origin.reason, std::move(differences)},
        carry_over_states(before, after, cache, renames));
  }
  std::string summary = fmt::format("config {:.12} is {}, with {}", hash, unchanged ? "unchanged" : "active",
                                    count_with_noun(compiled_config.loads.size(), "load"));
  if (!bad_loads.empty()) {
    summary += fmt::format("; {} refused, and any last good version kept",
                           count_with_noun(bad_loads.size(), "load file"));
  }
  return summary;
}

}  // namespace

void log_diagnostics(const fs::path& folder, const Diagnostics& diagnostics) {
  for (const Diagnostic& diagnostic : diagnostics) {
    spdlog::log(diagnostic.severity == Severity::error ? spdlog::level::err : spdlog::level::warn, "{} ({})",
                (folder / "").string() + diagnostic_headline(diagnostic), diagnostic.suggestion);
  }
}

std::string given_or_active_environment(const std::string& given, const SchedulerStateCache& cache) {
  return given.empty() && cache.config() ? cache.config()->environment : given;
}

std::string find_environment_mismatch(const std::string& environment, const SchedulerStateCache& cache) {
  if (!cache.config() || cache.config()->environment == environment) return "";
  const auto describe = [](const std::string& name) {
    return name.empty() ? "no environment" : "the environment " + name;
  };
  return fmt::format("the control database has {}, and this config is for {}",
                     describe(cache.config()->environment), describe(environment));
}

ReloadResult check_and_activate_config(Database& database, SchedulerStateCache cache, const fs::path& path,
                                       const ConfigFiles& files, ReloadCause cause,
                                       const std::string& reason) {
  // The slow work comes before the transaction, because the transaction blocks every claim.
  CompiledConfig compiled = compile_config(files, host_now());
  update_promise_history_if_no_daemon(database, cache);
  const ConfigOrigin origin = compiled.config ? origin_of(files, *compiled.config, reason) : ConfigOrigin{};
  const std::vector<LoadName> reading_the_slot =
      compiled.config ? find_loads_using_slot_env_var(*compiled.config, files.folder)
                      : std::vector<LoadName>{};

  LoadStateTransaction change{database};
  cache.refresh(database);
  const auto refusal =
      compiled.config ? find_refusal(database, change, cache, files, compiled, cause) : std::nullopt;
  if (refusal) {
    compiled.diagnostics.push_back(refusal->problem);
    files.name_the_right_file(compiled.diagnostics);
    compiled.config.reset();
  }
  std::string summary =
      compiled.config ? activate(database, change, cache, files, *compiled.config, compiled.bad_loads, origin)
                      : path.string() + " is refused, and nothing has changed";
  if (compiled.config) record_loads_using_slot_env_var(database, change, reading_the_slot);
  // Without its hash, the folder counts as changed, so the next poll tries again.
  record_reload(database, change, path, refusal && refusal->ends_by_itself ? "" : files.hash(),
                list_errors(compiled.diagnostics));
  change.commit();
  if (!cache.overview().dispatching_since) update_promise_history_if_no_daemon(database, cache);
  return {std::move(compiled.diagnostics), std::move(summary)};
}

}  // namespace freshet
