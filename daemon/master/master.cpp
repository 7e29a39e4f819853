#include "master/master.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <ranges>

#include "control/daemons.h"
#include "control/loads.h"
#include "control/schema.h"
#include "database/private_postgres.h"
#include "os/log_context.h"
#include "os/process.h"
#include "os/process_tree.h"
#include "supervisor/recovery.h"
#include "text/messages.h"

namespace freshet {
namespace {

// Each tick reads the change counter, because NOTIFY does not pass through a pooler. This limits the delay.
constexpr Duration longest_sleep = 3s;
constexpr Duration sleep_after_failure = 1s;

// How often to check supervisors that are not children of this process, since no signal announces their
// death.
constexpr Duration adopted_run_check = 500ms;

// Keeps each claim statement short, and the time between a claim and the start of its supervisor.
constexpr std::size_t most_starts_at_once = 32;
// After a long outage every load has slots to record.
constexpr std::size_t most_missed_in_one_statement = 10'000;

void log_skip(const SlotSkipRequest& request, const Zone& zone) {
  const LogContext about{request.load.text()};
  const auto& missed = request.skip.missed;
  if (missed.empty()) {
    spdlog::info("{}: {}", request.load.text(), request.skip.reason);
  } else {
    spdlog::warn("{} missed {}, up to {}: {}", request.load.text(), count_with_noun(missed.size(), "slot"),
                 zone.format(missed.back()), request.skip.reason);
  }
}

void log_end(const Run& run, const LoadState& state) {
  const LogContext about{run.load.text(), run_id_number(run.id)};
  const auto retry = std::ranges::find(state.queue, std::optional{run.slot}, &QueuedAttempt::slot);
  const Instant finished = run.finished_at.value_or(run.slot);
  const std::string next =
      retry != state.queue.end() ? "; retry in " + format_duration(retry->not_before - finished) : "";
  spdlog::log(run.status == RunStatus::succeeded ? spdlog::level::info : spdlog::level::warn,
              "{} {} (attempt {}, {}){}", run.load.text(), describe(run), run.attempt,
              format_duration(finished - run.started_at.value_or(finished)), next);
}

}  // namespace

Master::Master(MasterSettings settings)
    : settings_{std::move(settings)},
      id_{new_random_token()},
      launcher_{settings_.database, config_folder(settings_.config_path), Launcher::Role::daemon},
      config_watcher_{settings_.config_path, settings_.environment},
      housekeeping_{settings_.database.state_dir},
      lake_watcher_{settings_.database},
      conditions_{settings_.database, config_folder(settings_.config_path)},
      openlineage_{settings_.openlineage, settings_.database, config_folder(settings_.config_path)},
      child_runs_{settings_.database.state_dir} {
  become_subreaper();
}

TickResult Master::tick(bool reload_requested) {
  reap_children();
  if (reload_requested) config_watcher_.request_reload();
  try {
    kill_unsupervised_runs_if_due();
    Database& database = connect_if_needed();
    const Instant wake_at = run_tick(database);
    const Instant now = cache_.now();
    const Duration wait = std::clamp(wake_at, now, now + heartbeat_interval()) - now;
    const BootClock::time_point until = BootClock::now() + (database.take_notifications() ? 0s : wait);
    if (!std::exchange(problem_, "").empty())
      spdlog::info("{}; carrying on", failing_ ? "the failure has stopped" : "the database is back");
    failing_ = false;
    return {clock_problem_.empty() ? std::min(until, config_watcher_.next_check(cache_)) : until, status(),
            duplicate_descriptor(database.socket().get())};
  } catch (const SchemaMismatch&) {
    throw;
  } catch (const NoValidConfig&) {
    throw;
  } catch (const std::exception& error) {
    failing_ = dynamic_cast<const ConnectionLost*>(&error) == nullptr;
    note_failure(error.what());
    return {BootClock::now() + sleep_after_failure, status()};
  }
}

std::string Master::status() const {
  if (!problem_.empty()) return "nothing starts: " + problem_;
  if (!clock_problem_.empty()) return "nothing starts: " + clock_problem_;
  if (is_drained()) return "nothing starts: this host is drained";
  const SchedulerOverview& overview = cache_.overview();
  return fmt::format("config {:.12}, {}, {} running{}", cache_.config()->hash,
                     count_with_noun(cache_.config()->loads.size(), "load"), overview.locks,
                     overview.config_problems.empty() ? "" : "; the last reload was refused");
}

bool Master::is_drained() const { return std::ranges::count(cache_.overview().drained, host_name()) > 0; }

void Master::shut_down() {
  try {
    if (database_) record_shutdown(*database_, id_);
  } catch (const DatabaseError& error) {
    spdlog::warn("the stop cannot be recorded, so monitors will notice it from the missing heartbeats: {}",
                 error.what());
  }
}

void Master::kill_unsupervised_runs_if_due() {
  if (BootClock::now() < last_unsupervised_check_ + sleep_after_failure) return;
  last_unsupervised_check_ = BootClock::now();
  kill_unsupervised_runs(settings_.database.state_dir);
}

Database& Master::connect_if_needed() {
  if (database_) return *database_;
  if (const PrivatePostgres postgres{settings_.database};
      settings_.database.is_private() && !postgres.belongs_to_a_service() && postgres.crashed()) {
    spdlog::warn("the private Postgres has crashed");
    postgres.start();
  }
  Database& database = database_.emplace(settings_.database);
  if (const int applied = migrate(database); applied > 0) {
    spdlog::info("applied {} to the control schema",
                 count_with_noun(static_cast<std::size_t>(applied), "migration"));
  }
  database.listen();
  cache_.invalidate();
  refresh(database);
  reachable_since_ = cache_.now();
  last_heartbeat_ = {};
  has_just_connected_ = true;
  // Do this before any retry starts, because the run that it would repeat may have succeeded.
  if (const auto& config = cache_.config()) {
    run_guarded("housekeeping", [&] {
      record_saved_outcomes(database, settings_.database.state_dir, config->retention.runs);
    });
  }
  return database;
}

void Master::note_failure(const std::string& problem) {
  database_.reset();
  if (std::exchange(problem_, problem) == problem) return;
  spdlog::error("{}; nothing starts until that is fixed, and freshet keeps trying", problem);
  settings_.on_change();
}

void Master::run_guarded(const std::string& task_name, const std::function<void()>& work) {
  try {
    work();
  } catch (const ConnectionLost&) {
    throw;
  } catch (const std::exception& error) {
    if (std::exchange(task_problems_[task_name], error.what()) != error.what())
      spdlog::error("{} fails, and the rest carries on: {}", task_name, error.what());
  }
}

Instant Master::run_tick(Database& database) {
  run_guarded("sending OpenLineage events", [&] { openlineage_.keep_queue_on(database); });
  run_guarded("recording outcomes", [&] { child_runs_.record_outcomes(database); });
  refresh(database);
  if (!may_dispatch(database)) return cache_.now() + sleep_after_failure;

  // Record the breaches that ended while no daemon ran, before a new config can change the promises.
  if (std::exchange(has_just_connected_, false) && cache_.config()) {
    feed_changes_to_planner();
    run_guarded("recording promises", [&] { promise_recorder_.flush(database, cache_); });
  }
  // Another daemon may have published the first config since the last refresh.
  if (config_watcher_.check(database, cache_) || !cache_.config()) refresh(database);
  if (!cache_.config()) throw NoValidConfig{};
  check_lake_is_reachable();
  const Instant recover_at = recover_locks(database);

  const ActiveConfig& config = *cache_.config();
  feed_changes_to_planner();
  // The end of a drain is a change in the database, which wakes the loop.
  Instant wake_at = std::min(recover_at, is_drained() ? Instant::max() : start_due_runs(database, config));
  run_guarded("checking conditions", [&] {
    if (!is_drained()) wake_at = std::min(wake_at, conditions_.start_due_checks(database, cache_));
  });
  run_guarded("recording promises", [&] {
    promise_recorder_.flush_batch(database, cache_);
    if (promise_recorder_.has_unflushed()) wake_at = Instant::min();
  });
  run_guarded("sending OpenLineage events",
              [&] { wake_at = std::min(wake_at, openlineage_.start_sender_if_due(database, cache_.now())); });
  run_guarded("housekeeping", [&] { housekeeping_.run(database, config); });
  run_guarded("measuring replication slots", [&] {
    lake_watcher_.measure_replication_slots(database, config, config_folder(settings_.config_path));
  });
  return wake_at;
}

void Master::refresh(Database& database) {
  if (!cache_.refresh(database)) return;
  cache_.forward_changes(planner_);
  for (const Run& run : cache_.just_ended()) log_end(run, cache_.states().at(run.load));
  settings_.on_change();
}

void Master::feed_changes_to_planner() {
  Planner& planner = planner_.value();
  const std::vector<const Load*> decided =
      planner.update({cache_.now(), dispatching_since_, lake_problem_.empty()});
  promise_recorder_.note(cache_, planner, decided);
  conditions_.note(cache_, planner, decided);
}

// A gap between heartbeats that is longer than the poll interval counts as downtime, so they must be more
// frequent than that.
Duration Master::heartbeat_interval() const {
  return cache_.config() ? std::min(longest_sleep, cache_.config()->poll_interval / 3) : longest_sleep;
}

bool Master::may_dispatch(Database& database) {
  const std::string held = clock_guard_.check(cache_.now(), cache_.clock_skew(), BootClock::now());
  const bool changed = held.empty() != clock_problem_.empty();
  clock_problem_ = held;
  const bool beat_is_due = changed || BootClock::now() >= last_heartbeat_ + heartbeat_interval() / 2;
  if (beat_is_due && !failing_) {
    const Duration longest_break = cache_.config() ? cache_.config()->poll_interval : 0s;
    dispatching_since_ =
        record_heartbeat(database, {id_, settings_.config_path, clock_problem_}, longest_break);
    last_heartbeat_ = BootClock::now();
  }
  if (changed) {
    if (clock_problem_.empty()) spdlog::info("the clock can be trusted again; carrying on");
    if (!clock_problem_.empty()) spdlog::error("nothing starts: {}", clock_problem_);
    reachable_since_ = cache_.now();
    settings_.on_change();
  }
  return clock_problem_.empty();
}

void Master::check_lake_is_reachable() {
  const std::string problem = lake_watcher_.why_unreachable(cache_.overview().lake);
  if (std::exchange(lake_problem_, problem) == problem) return;
  if (problem.empty()) spdlog::info("the lake is reachable again");
  if (!problem.empty()) spdlog::error("no lake load starts on this host: {}", problem);
}

Instant Master::recover_locks(Database& database) {
  Instant check_again_at = Instant::max();
  bool freed = false;
  for (const Lock& lock : cache_.overview().locks > 0 ? list_locks(database) : std::vector<Lock>{}) {
    const auto adopt = [&](LockExpiryCause expiry_cause) {
      if (const auto launched = launcher_.adopt(database, *cache_.config(), lock, expiry_cause, cache_.now()))
        child_runs_.add(*launched);
    };
    LockRecoveryResult check;
    run_guarded("freeing the lock of " + lock.load.text(),
                [&] { check = recover_lock(database, lock, cache_.now(), reachable_since_, adopt); });
    freed = freed || check.freed;
    check_again_at = std::min(check_again_at, check.check_again_at.value_or(Instant::max()));
    if (check.supervised_here && !child_runs_.contains(lock.run))
      check_again_at = std::min(check_again_at, cache_.now() + adopted_run_check);
  }
  if (freed) refresh(database);
  return check_again_at;
}

Instant Master::start_due_runs(Database& database, const ActiveConfig& config) {
  const LoadStates& states = cache_.states();
  const Plan plan = planner_.value().plan();
  if (!plan.skips.empty()) {
    std::vector<SlotSkipRequest> skips;
    for (std::size_t missed = 0; const auto& [name, skip] : plan.skips) {
      skips.push_back({name, states.at(name).version, skip});
      missed += skip.missed.size();
      if (missed >= most_missed_in_one_statement) break;
    }
    for (const SlotSkipRequest& skipped : record_skipped_slots(database, std::move(skips)))
      log_skip(skipped, config.zone);
  } else if (!plan.starts.empty()) {
    std::vector<LaunchRequest> starts;
    for (const auto& [name, start] : plan.starts | std::views::take(most_starts_at_once))
      starts.push_back({&config.at(name), states.at(name).version, start, start.entities});
    for (const LaunchedRun& launched : launcher_.launch(
             database, config, states, {config.hash, cache_.overview().commit}, cache_.now(), starts))
      child_runs_.add(launched);
  } else {
    return plan.wake_at.value_or(Instant::max());
  }
  return Instant::min();
}

}  // namespace freshet
