// Makes a config folder the active config. If the scheduler file is invalid, nothing changes. If a load file
// is invalid, that load keeps its last good version, and the rest is published.
#pragma once

#include <string>

#include "config/config_files.h"
#include "control/state_cache.h"
#include "database/database.h"

namespace freshet {

struct ReloadResult {
  Diagnostics diagnostics;
  std::string summary;  // One line, for a log or a terminal.
};

// Logs one line for each diagnostic.
void log_diagnostics(const fs::path& folder, const Diagnostics& diagnostics);

// An automatic reload is stricter, because the daemon cannot know that a change to its folder is complete.
enum class ReloadCause { requested, automatic, switch_of_environment };

// `given`, or the environment of the active config if none is given.
std::string given_or_active_environment(const std::string& given, const SchedulerStateCache& cache);

// Empty unless the active config is of another environment.
std::string find_environment_mismatch(const std::string& environment, const SchedulerStateCache& cache);

// `files` were read from `path`, which must be absolute. If `reason` is empty, the history shows the commit's
// subject. `cache` may be empty or out of date; what it holds need not be read again.
ReloadResult check_and_activate_config(Database& database, SchedulerStateCache cache, const fs::path& path,
                                       const ConfigFiles& files, ReloadCause cause,
                                       const std::string& reason = "");

}  // namespace freshet
