// One load, as checked and typed values: when it runs (from the scheduler file) and what it does (from its
// load file). The member initialisers are the documented defaults.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "config/model/command.h"
#include "config/model/condition.h"
#include "config/model/dbt_load.h"
#include "config/model/http_load.h"
#include "config/model/kubernetes.h"
#include "config/model/lake_load.h"
#include "config/model/load_name.h"
#include "config/model/outputs.h"
#include "config/model/secrets.h"
#include "config/model/vault.h"
#include "config/yaml/diagnostic.h"
#include "schedule/blackout.h"
#include "schedule/promise.h"
#include "schedule/timetable.h"

namespace freshet {

enum class CatchUpPolicy { latest, none, all };

struct DisabledReason {
  std::string by;  // The file that says so.
  std::string reason;
  Position position;  // Of the reason.
};

// A `review_by:`, from either file.
struct ReviewDate {
  Date date;
  std::string file;
  Position position;
};

struct LakeMaintenanceLoad {
  Duration keep_snapshots = 30 * 24h;
  Duration keep_orphans = 7 * 24h;
  std::string file_text;
};

// What a load file asks for. To add a kind of load, add an alternative. The compiler then shows each place
// that must handle it.
using LoadKind =
    std::variant<Command, HttpLoad, LakeLoad, Vault, LakeMaintenanceLoad, MeasureOnlyLoad, DbtLoad>;

struct Load {
  LoadName name;
  std::string domain;
  std::vector<LoadName> renamed_from;  // Its earlier names, oldest first.
  std::optional<DisabledReason> disabled;
  std::vector<ReviewDate> reviews;

  std::optional<Timetable> timetable;  // Nothing for a load that runs only after its upstreams.
  bool pinned = false;                 // `stagger` leaves its times alone.
  Zone zone;
  std::vector<Calendar> skip_on;
  SkippedDayPolicy if_skipped = SkippedDayPolicy::skip;
  Blackouts blackouts;                        // Those that apply to it.
  std::shared_ptr<const Condition> wait_for;  // May be null.
  std::vector<LoadName> after;
  std::vector<LoadName> data_upstreams;  // Those of `after` whose data it reads, and whose age it takes.
  // A load that reads its slot does different work in each, so its default is `all`.
  CatchUpPolicy catch_up = CatchUpPolicy::latest;
  bool is_catch_up_given = false;
  int catch_up_limit = 100;

  std::vector<std::string> pools;
  int priority = 0;
  Duration expected = 10min;
  Duration timeout = 6h;
  Duration kill_after = 10s;  // From TERM to KILL.
  std::size_t max_log_bytes = std::size_t{16} << 20U;
  std::optional<std::size_t> memory_limit_bytes;
  Promise promise;
  std::shared_ptr<const KubernetesSettings> kubernetes;  // Null unless it has `run_on: kubernetes`.

  std::optional<LoadKind> work;                    // Nothing without a load file.
  std::shared_ptr<const DeclaredOutputs> outputs;  // May be null.
  bool reads_live_source = false;                  // `data_as_of: run`
  bool writes_to_lake = false;                     // Its command or dbt gets the role freshet_writer.
  std::string owner;
  std::string description;
  std::string runbook;  // A URL. Either file may give it, and the load file's comes first.
  std::vector<std::string> tags;

  // Whether the loader does its work.
  [[nodiscard]] bool uses_the_lake() const;
  [[nodiscard]] bool runs_in_a_pod() const;
  // Whether the host that starts it must be able to read the lake's files.
  [[nodiscard]] bool needs_lake_on_host() const {
    return (uses_the_lake() || writes_to_lake) && !runs_in_a_pod();
  }

  // Null unless it runs one.
  [[nodiscard]] const Command* command() const { return work ? std::get_if<Command>(&*work) : nullptr; }
  // Null unless it calls a service.
  [[nodiscard]] const HttpLoad* http() const { return work ? std::get_if<HttpLoad>(&*work) : nullptr; }
  // Null unless it runs dbt.
  [[nodiscard]] const DbtLoad* dbt() const { return work ? std::get_if<DbtLoad>(&*work) : nullptr; }
  // Null unless it has entities.
  [[nodiscard]] const LakeLoad* lake_load() const { return work ? std::get_if<LakeLoad>(&*work) : nullptr; }
  // Null unless it builds one.
  [[nodiscard]] const Vault* vault() const { return work ? std::get_if<Vault>(&*work) : nullptr; }
  // Whether it has an entity of that name, or a table of a vault.
  [[nodiscard]] bool writes(const std::string& entity) const;

  // The tables that its file says it writes or measures.
  [[nodiscard]] std::vector<std::string> declared_tables() const;

  // Its entities, or else its outputs.
  [[nodiscard]] const std::vector<Entity>& checked_tables() const;

  // How long a usual run uses its pools.
  [[nodiscard]] Duration usual_run_time() const { return std::min(expected, timeout); }
};

}  // namespace freshet
