// Everything that a supervisor needs for one run, so that it never has to ask the daemon.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <string>
#include <variant>

#include "config/model/config.h"
#include "control/locks.h"
#include "database/address.h"
#include "os/wait.h"

namespace freshet {

// The variable in which the loader finds its source's address. It is resolved like any other secret.
inline constexpr const char* source_variable = "FRESHET_SOURCE";

// The loader's exit code if the source refuses the login for a condition's query. EX_NOPERM of sysexits.h.
inline constexpr int exit_login_refused = 77;

// A run in the scratch lake of `freshet try`.
struct Trial {
  std::optional<std::int64_t> row_limit;  // For each table that it reads.
  fs::path live_lake;                     // The data path. Empty if there is no live lake.
  bool lacks_live_key = false;            // The live lake has hashes, and this run cannot make the same.
};

// What the loader (freshet-load) is asked for. It gets the whole job, as its supervisor does.
struct LoaderTask {
  enum class Action {
    land,
    build_vault,
    maintain,
    measure_outputs,
    check,
    reconcile,
    discover,
    inspect,
    query_condition,
    sql,
    diff,
    measure_replication_slot,
    drop_replication_slot,
    restore,
    erase,
    parse_checks,
    create_lake,
    drop_table,
    export_query,
  };

  Action action = Action::land;
  std::vector<std::string> arguments;  // For `land`, the entities to load. Empty means all.
  std::string load_file;
  std::string domain;
  std::vector<LoadName> renamed_from;
  std::string zone;  // The load's time zone, which gives a backfill's slot its date.
  std::map<std::string, TextWithSecrets> environment;
  bool on_a_terminal = false;
  bool json = false;
  bool dry_run = false;
  std::optional<Trial> trial;

  [[nodiscard]] std::optional<std::int64_t> row_limit() const {
    return trial ? trial->row_limit : std::nullopt;
  }
};

// An `http:` load. freshet-remote reads the load file with the same parser as the daemon.
struct HttpTask {
  std::string load_file;
};

struct DbtTask {
  DbtLoad dbt;
  std::vector<LoadName> data_upstreams;
  bool reads_live_source = false;
};

// The two conditions are only for the check of a condition. See condition_job.h.
using Task = std::variant<Command, LoaderTask, HttpTask, FileCondition, HttpCondition, DbtTask>;

// What a supervisor needs to know when it takes over a run from another supervisor.
struct RunTakeover {
  bool is_cancelled = false;
  Duration time_used{};
};

struct Job {
  DatabaseAddress database;
  fs::path config_folder;

  LoadName load;
  RunIdAndToken run;
  Instant slot;
  int attempt = 1;
  RunOrigin origin = RunOrigin::schedule;
  std::string zone = "UTC";
  std::string slot_date;  // In that zone.
  std::optional<Instant> previous_slot;
  std::optional<Instant> last_success;
  Task task;
  std::optional<KubernetesSettings> kubernetes;  // Set if the task runs in a pod.
  std::optional<LoaderTask> measure_outputs;     // It runs on this host, after the task has succeeded.
  bool writes_to_lake = false;                   // Its command or dbt gets the role freshet_writer.
  std::optional<RunTakeover> adoption;
  // The task runs on this host, but a remote job that an earlier run started may still be alive.
  bool waits_for_earlier_job = false;
  pid_t daemon = 0;  // The daemon that started the run, or 0. See child_supervisors.h.
  Duration lease{};
  // The lease is timed from here, because the database cannot have started it earlier.
  BootClock::time_point claim_sent;
  Duration timeout{};
  Duration kill_after{};
  std::size_t max_log_bytes = 0;
  std::optional<std::size_t> memory_limit_bytes;

  // These two throw unless the task is for the loader.
  [[nodiscard]] const LoaderTask& loader() const { return std::get<LoaderTask>(task); }
  [[nodiscard]] LoaderTask& loader() { return std::get<LoaderTask>(task); }

  // Whether its supervisor must be freshet-remote.
  [[nodiscard]] bool is_remote() const {
    return std::holds_alternative<HttpTask>(task) || kubernetes || adoption || waits_for_earlier_job;
  }
};

}  // namespace freshet
