#include "master/config_watcher.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "config/scripts.h"
#include "control/loads.h"
#include "master/reload.h"

namespace freshet {
namespace {

// A half-written file can be valid YAML with half of the loads. So a change counts only after the folder has
// stayed the same for this long.
constexpr Duration time_to_settle = 500ms;
constexpr Duration time_to_read = 50ms;

// Whatever is wrong with the new folder, the loads of the active config must go on starting.
ReloadResult publish_or_record_error(Database& database, const fs::path& path, const ConfigFiles& files,
                                     ReloadCause cause) {
  try {
    return check_and_activate_config(database, {}, path, files, cause);
  } catch (const ConnectionLost&) {
    throw;
  } catch (const DatabaseError& error) {
    const Diagnostic problem{files.scheduler.name, {}, Severity::error, error.what(), "fix that, and reload"};
    LoadStateTransaction change{database};
    record_reload(database, change, path, files.hash(), diagnostic_headline(problem) + "\n");
    change.commit();
    return {{problem}, path.string() + " could not be stored, and nothing has changed"};
  }
}

// A script can change while the YAML does not.
void record_scripts(Database& database, const SchedulerStateCache& cache, const fs::path& folder) {
  const std::vector<LoadName> loads = find_loads_using_slot_env_var(*cache.config(), folder);
  const auto was_recorded = [](const auto& entry) { return entry.second.script_reads_slot; };
  if (loads.empty() && std::ranges::none_of(cache.states(), was_recorded)) return;
  LoadStateTransaction change{database};
  record_loads_using_slot_env_var(database, change, loads);
  change.commit();
}

}  // namespace

BootClock::time_point ConfigWatcher::next_check(const SchedulerStateCache& cache) const {
  if (forced_ || !last_check_ || !cache.config()) return {};
  if (hash_.valid()) return BootClock::now() + time_to_read;
  return *last_check_ + (unsettled_hash_.empty() ? cache.config()->poll_interval : time_to_settle);
}

bool ConfigWatcher::check(Database& database, const SchedulerStateCache& cache) {
  if (forced_ || !last_check_ || !cache.config()) {
    check_now(database, cache);
    return true;
  }
  if (hash_.valid())
    return hash_.wait_for(0s) == std::future_status::ready &&
           publish_if_settled(database, cache, hash_.get());
  if (BootClock::now() >= next_check(cache))
    hash_ = std::async(std::launch::async,
                       [path = path_, environment = given_or_active_environment(environment_, cache)] {
                         return read_config_files(path, environment).hash();
                       });
  return false;
}

void ConfigWatcher::check_now(Database& database, const SchedulerStateCache& cache) {
  hash_ = {};
  const ConfigFiles files = read_config_files(path_, given_or_active_environment(environment_, cache));
  if (forced_ || config_folder_has_changed(database, path_, files.hash())) {
    publish_and_log(database, files);
  } else if (cache.config()) {
    record_scripts(database, cache, files.folder);
    spdlog::info("{} holds nothing new, so config {:.12} stays active; `freshet reload` publishes it anyway",
                 path_.string(), cache.config()->hash);
    if (const std::string& problems = cache.overview().config_problems; !problems.empty()) {
      spdlog::error("the last reload was refused: {}", problems.substr(0, problems.find('\n')));
    }
  }
  forced_ = false;
  unsettled_hash_.clear();
  last_check_ = BootClock::now();
}

bool ConfigWatcher::publish_if_settled(Database& database, const SchedulerStateCache& cache,
                                       const std::string& hash) {
  last_check_ = BootClock::now();
  const bool changed = config_folder_has_changed(database, path_, hash);
  if (std::exchange(unsettled_hash_, changed ? hash : "") != hash || !changed) return false;
  const ConfigFiles files = read_config_files(path_, given_or_active_environment(environment_, cache));
  if (files.hash() != hash) return false;
  publish_and_log(database, files);
  unsettled_hash_.clear();
  return true;
}

void ConfigWatcher::publish_and_log(Database& database, const ConfigFiles& files) {
  const ReloadResult reloaded = publish_or_record_error(
      database, path_, files, forced_ ? ReloadCause::requested : ReloadCause::automatic);
  log_diagnostics(files.folder, reloaded.diagnostics);
  spdlog::log(has_errors(reloaded.diagnostics) ? spdlog::level::err : spdlog::level::info, "{}",
              reloaded.summary);
}

}  // namespace freshet
