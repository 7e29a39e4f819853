#include "monitor/monitor.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "control/schema.h"
#include "lake/disk_space.h"
#include "lake/landings.h"
#include "os/log_context.h"
#include "os/memory.h"

namespace freshet {
namespace {

// Together with the time that an observation takes, this keeps /metrics under 5 s old.
constexpr Duration observation_interval = 4s;
constexpr Duration min_observation_interval = 100ms;

void log_changes(const std::vector<const Load*>& loads, const LoadAssessments* before,
                 const LoadAssessments& after) {
  for (const Load* load : loads) {
    const LoadAssessment& now = after.at(load->name);
    const LoadAssessment* old = before != nullptr ? before->find(load->name) : nullptr;
    const bool was_stale = old != nullptr && old->freshness == Freshness::stale;
    const LogContext about{now.load.text()};
    if (now.freshness == Freshness::stale && !was_stale)
      spdlog::warn("{} is stale: {}", now.load.text(), reason_with_root_cause(now));
    if (now.freshness != Freshness::stale && was_stale)
      spdlog::info("{} is {} now", now.load.text(), to_string(now.freshness));
  }
}

void log_outage(const MonitorObservation& before, const MonitorObservation& after) {
  const std::string trouble = why_no_load_can_start(after);
  if (trouble == why_no_load_can_start(before)) return;
  if (trouble.empty()) {
    spdlog::info("the database answers, and a daemon is starting loads");
  } else {
    spdlog::error("{}", trouble);
  }
}

}  // namespace

Monitor::Monitor(DatabaseAddress address, Mode mode)
    : address_{std::move(address)}, mode_{mode}, thread_{[this] { watch(); }} {}

std::shared_ptr<const MonitorObservation> Monitor::latest() const {
  const std::scoped_lock lock{mutex_};
  return latest_;
}

bool Monitor::making_progress() const { return BootClock::now() - latest()->made_at_uptime < 1min; }

void Monitor::watch() {
  bool was_busy = false;
  for (bool stopping = false; !stopping;) {
    wake_.clear();
    const auto observation = std::make_shared<const MonitorObservation>(observe(*latest()));
    // A burst of changes leaves old copies of the states behind.
    const bool is_busy = observation->overview.changes != latest()->overview.changes;
    if (std::exchange(was_busy, is_busy) && !is_busy) release_free_memory();
    if (mode_ == Mode::alone) log_outage(*latest(), *observation);
    {
      const std::scoped_lock lock{mutex_};
      latest_ = observation;
    }
    Duration rest = database_ ? observation_interval : 1s;
    if (assessor_) {
      rest = std::min({rest, assessor_->valid_until() - observation->made_at,
                       prediction_timer_.next_due(assessor_->is_busy()) - BootClock::now()});
    }
    if (wait_readable({stop_.fd(), wake_.fd()}, std::max(rest, min_observation_interval))) {
      stopping = wait_readable({stop_.fd()},
                               observation->made_at_uptime + min_observation_interval - BootClock::now());
    }
  }
}

MonitorObservation Monitor::observe(const MonitorObservation& previous) {
  MonitorObservation observation{.database_problem = "",
                                 .disable_events = previous.disable_events,
                                 .landings = previous.landings,
                                 .table_ages = previous.table_ages,
                                 .checks = previous.checks,
                                 .slots = previous.slots};
  try {
    if (!database_) {
      require_current_schema(database_.emplace(address_));
      cache_.invalidate();
    }
    const bool changed = cache_.refresh(*database_);
    cache_.forward_changes(assessor_);
    if (changed) prediction_timer_.note_change();
    if (changed || !observation.table_ages) {
      observation.checks = std::make_shared<const CheckResults>(list_current_check_results(*database_));
      observation.table_ages = std::make_shared<const std::vector<TableDataAge>>(list_table_ages(*database_));
    }
    if (cache_.config() && (cache_.config() != previous.config || !previous.database_problem.empty()))
      observation.disable_events = list_disable_events(*database_);
    if (changed && cache_.overview().lake)
      observation.landings = std::make_shared<const std::vector<LandingHistoryEntry>>(
          list_landings(*database_, {.latest = true}));
    if (cache_.overview().lake) observation.slots = list_replication_slots(*database_);
    if (mode_ != Mode::alone) observation.lake_disk = measure_lake_disk(address_, cache_.overview().lake);
    observation.openlineage = read_openlineage_queue(*database_);
  } catch (const std::exception& error) {
    database_.reset();
    observation.database_problem = error.what();
  }

  const PlanningContext context = cache_.context();
  observation.made_at = context.now;
  observation.last_read = database_ ? context.now : previous.last_read;
  observation.made_at_uptime = BootClock::now();
  observation.overview = cache_.overview();
  observation.clock_skew = cache_.clock_skew();
  observation.config = cache_.config();
  if (!assessor_) return observation;

  // A slot that comes due is a change too, although the database does not record it.
  if (context.now >= assessor_->valid_until()) prediction_timer_.note_change();
  const BootClock::time_point started = BootClock::now();
  const bool predicts = started >= prediction_timer_.next_due(assessor_->is_busy());
  const std::vector<const Load*> assessed =
      assessor_->update(context, why_no_daemon_starts_loads(observation.overview),
                        predicts ? PredictionRefreshMode::again : PredictionRefreshMode::keep_last);
  if (predicts) prediction_timer_.note_prediction(started);
  if (predicts && !assessor_->is_busy()) release_free_memory();
  const bool is_the_same = assessed.empty() && observation.config == previous.config &&
                           observation.overview.changes == previous.overview.changes;
  observation.assessments =
      is_the_same ? previous.assessments : std::make_shared<const LoadAssessments>(assessor_->assessments());
  log_changes(assessed, previous.assessments.get(), *observation.assessments);
  return observation;
}

}  // namespace freshet
