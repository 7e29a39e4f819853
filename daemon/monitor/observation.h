// What the monitor last saw. It never changes once made, so any thread may read it.
#pragma once

#include <memory>
#include <string>

#include "control/history.h"
#include "control/openlineage_queue.h"
#include "control/state_cache.h"
#include "control/table_ages.h"
#include "lake/check_results.h"
#include "lake/landing_history_entry.h"
#include "lake/replication_slots.h"
#include "monitor/assessor.h"

namespace freshet {

struct MonitorObservation {
  Instant made_at;  // By the database's clock.
  BootClock::time_point made_at_uptime = BootClock::now();

  // Empty while the database answers. Otherwise the other members hold the last known state, and deadlines
  // still pass.
  std::string database_problem = "the database has not been reached yet";

  std::optional<Instant> last_read;  // When the database last answered.
  SchedulerOverview overview;
  Duration clock_skew{};
  std::shared_ptr<const ActiveConfig> config;  // Null, like `assessments`, until a config is active.
  std::shared_ptr<const LoadAssessments> assessments;
  std::map<LoadName, HistoryEvent> disable_events;
  // Each entity's last landing. Null while there is no lake.
  std::shared_ptr<const std::vector<LandingHistoryEntry>> landings;
  std::shared_ptr<const std::vector<TableDataAge>> table_ages;  // Null until the database has been read.
  std::shared_ptr<const CheckResults> checks =
      std::make_shared<const CheckResults>();  // The current results.
  std::vector<ReplicationSlotRecord> slots;
  OpenLineageQueueState openlineage;
  std::optional<std::filesystem::space_info> lake_disk;
};

// Why no load can start: the database is down, or no daemon is starting loads. Empty if loads can start.
std::string why_no_load_can_start(const MonitorObservation& observation);

// Why no daemon is starting loads; empty if one is.
std::string why_no_daemon_starts_loads(const SchedulerOverview& overview);

}  // namespace freshet
