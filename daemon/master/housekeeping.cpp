#include "master/housekeeping.h"

#include <algorithm>

#include "control/configs.h"
#include "control/daemons.h"
#include "control/openlineage_queue.h"
#include "control/runs.h"
#include "supervisor/recovery.h"
#include "supervisor/run_log.h"

namespace freshet {

void Housekeeping::run(Database& database, const Config& config) {
  const BootClock::time_point now = BootClock::now();
  const auto [runs_kept, logs_kept] = config.retention;
  if (!last_delivery_ || now >= *last_delivery_ + 5s) {
    record_saved_outcomes(database, state_dir_, runs_kept);
    last_delivery_ = now;
  }

  if (pruning_logs_.valid()) {
    if (pruning_logs_.wait_for(0s) != std::future_status::ready) return;
    pruning_logs_.get();
  }
  if (last_pruning_ && now < *last_pruning_ + std::min<Duration>({1h, runs_kept, logs_kept})) return;
  if (prune_runs(database, runs_kept)) return;  // The next tick deletes the next batch.
  prune_configs(database, runs_kept);
  prune_daemons(database);
  prune_openlineage_queue(database);
  prune_last_log_lines(database, logs_kept);
  pruning_logs_ = std::async(std::launch::async, prune_logs, state_dir_, logs_kept);
  last_pruning_ = now;
}

}  // namespace freshet
