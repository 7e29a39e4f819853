// One tick of the daemon: read the state from Postgres, recover dead runs, ask the planner, and carry out its
// decisions. A tick blocks, though always with a timeout, so the loop runs it on a separate thread. What the
// master keeps between ticks is only a cache: another daemon, or this one after a restart, would decide the
// same.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>

#include "control/promises.h"
#include "control/state_cache.h"
#include "master/clock_skew_guard.h"
#include "master/config_watcher.h"
#include "master/housekeeping.h"
#include "master/lake_health_checker.h"
#include "master/openlineage_poller.h"
#include "master/wait_condition_poller.h"
#include "supervisor/child_supervisors.h"
#include "supervisor/launcher.h"

namespace freshet {

struct MasterSettings {
  DatabaseAddress database;
  fs::path config_path;             // Absolute.
  std::string environment;          // Empty for that of the active config.
  std::function<void()> on_change;  // Called on the tick's thread when the state has changed.
  OpenLineageReceiver openlineage;
};

// The daemon's folder is invalid, and there is no last good config to fall back on.
class NoValidConfig : public std::runtime_error {
 public:
  NoValidConfig()
      : std::runtime_error{"there is no valid config to run; `freshet validate` shows every problem"} {}
};

// After a tick, the loop waits until this time or until this socket is readable.
struct TickResult {
  BootClock::time_point until;
  std::string status;  // One line for `systemctl status`.
  FileDescriptor database_socket;
};

class Master {
 public:
  explicit Master(MasterSettings settings);

  // Handles every failure except SchemaMismatch and NoValidConfig, which retrying cannot fix.
  TickResult tick(bool reload_requested);

  void shut_down();

 private:
  void kill_unsupervised_runs_if_due();
  Database& connect_if_needed();
  Instant run_tick(Database& database);
  void refresh(Database& database);
  bool may_dispatch(Database& database);
  void check_lake_is_reachable();
  Instant recover_locks(Database& database);
  void feed_changes_to_planner();
  // Returns when to dispatch again, if nothing changes.
  Instant start_due_runs(Database& database, const ActiveConfig& config);
  void note_failure(const std::string& problem);

  // Runs a task whose failure must not stop loads from starting, and logs the failure.
  void run_guarded(const std::string& task_name, const std::function<void()>& work);

  [[nodiscard]] Duration heartbeat_interval() const;
  [[nodiscard]] bool is_drained() const;
  [[nodiscard]] std::string status() const;

  MasterSettings settings_;
  std::int64_t id_;
  Launcher launcher_;
  ConfigWatcher config_watcher_;
  Housekeeping housekeeping_;
  PromiseHistoryWriter promise_recorder_;
  LakeHealthChecker lake_watcher_;
  WaitConditionPoller conditions_;
  OpenLineagePoller openlineage_;
  ClockSkewGuard clock_guard_;

  std::optional<Database> database_;
  std::string problem_;  // The failure that was last logged.
  // True while ticks fail although the database answers. The daemon then sends no heartbeat, so monitors
  // count it as down.
  bool failing_ = false;
  std::map<std::string, std::string> task_problems_;
  Instant reachable_since_;
  bool has_just_connected_ = false;
  SchedulerStateCache cache_;
  std::optional<Planner> planner_;  // For the config in `cache_`.

  std::string clock_problem_;
  std::string lake_problem_;
  BootClock::time_point last_heartbeat_;
  BootClock::time_point last_unsupervised_check_;
  Instant dispatching_since_;
  ChildSupervisors child_runs_;
};

}  // namespace freshet
