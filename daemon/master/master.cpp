#include "master/master.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "contract/spelling.h"
#include "control/daemons.h"
#include "control/loads.h"
#include "control/private_postgres.h"
#include "control/schema.h"
#include "dispatch/recovery.h"
#include "os/log_subject.h"
#include "os/process.h"
#include "os/process_tree.h"
#include "planner/plan.h"

namespace freshet {
namespace {

// The longest sleep. Each waking reads the change counter, as NOTIFY does not cross a pooler.
constexpr Duration longest_rest = 3s;
constexpr Duration rest_after_failure = 1s;

// For supervisors that another process started, whose death no signal announces.
constexpr Duration adopted_run_check = 500ms;

// Keeps one claim statement, and the spawning that its leases wait for, short.
constexpr std::size_t most_starts_at_once = 32;

void log_skip(const SkipRequest& request, const Zone& zone) {
  const LogSubject about{request.load.text()};
  const auto& missed = request.skip.missed;
  if (missed.empty()) {
    spdlog::info("{}: {}", request.load.text(), request.skip.reason);
  } else {
    spdlog::warn("{} missed {}, up to {}: {}", request.load.text(), count_of(missed.size(), "slot"),
                 zone.format(missed.back()), request.skip.reason);
  }
}

void log_end(const Run& run, const LoadState& state) {
  const LogSubject about{run.load.text(), number_of(run.id)};
  const auto retry = std::ranges::find(state.queue, std::optional{run.slot}, &QueuedTry::slot);
  const Instant finished = run.finished_at.value_or(run.slot);
  const std::string next =
      retry != state.queue.end() ? "; retry in " + format_duration(retry->not_before - finished) : "";
  spdlog::log(run.status == RunStatus::succeeded ? spdlog::level::info : spdlog::level::warn,
              "{} {} (try {}, {}){}", run.load.text(), describe(run), run.attempt,
              format_duration(finished - run.started_at.value_or(finished)), next);
}

}  // namespace

Master::Master(MasterSettings settings)
    : settings_{std::move(settings)},
      id_{new_mark()},
      launcher_{settings_.database, config_folder(settings_.config_path)},
      folder_{settings_.config_path},
      housekeeping_{settings_.database.state_dir},
      lake_{settings_.database} {}

Rest Master::tick(bool reload_requested) {
  reap_children();
  if (reload_requested) folder_.request_reload();
  try {
    Database& database = connected();
    const Instant wake_at = reconcile(database);
    const Instant now = mirror_.now();
    const Duration wait = std::clamp(wake_at, now, now + heartbeat_interval()) - now;
    const BootClock::time_point until = BootClock::now() + (database.take_notifications() ? 0s : wait);
    if (!std::exchange(problem_, "").empty())
      spdlog::info("{}; carrying on", failing_ ? "that is mended" : "the database is back");
    failing_ = false;
    return {held_.empty() ? std::min(until, folder_.next_look(mirror_)) : until, status(),
            duplicate(database.socket().get())};
  } catch (const SchemaMismatch&) {
    throw;
  } catch (const NothingToRun&) {
    throw;
  } catch (const std::exception& error) {
    failing_ = dynamic_cast<const ConnectionLost*>(&error) == nullptr;
    note_failure(error.what());
    return {BootClock::now() + rest_after_failure, status()};
  }
}

std::string Master::status() const {
  if (!problem_.empty()) return "nothing starts: " + problem_;
  if (!held_.empty()) return "nothing starts: " + held_;
  if (is_drained()) return "nothing starts: this host is drained";
  const Overview& overview = mirror_.overview();
  return fmt::format("config {:.12}, {}, {} running{}", mirror_.config()->hash,
                     count_of(mirror_.config()->contract.loads.size(), "load"), overview.locks,
                     overview.config_problems.empty() ? "" : "; the last reload was refused");
}

bool Master::is_drained() const { return std::ranges::count(mirror_.overview().drained, host_name()) > 0; }

void Master::shut_down() {
  try {
    if (database_) record_shutdown(*database_, id_);
  } catch (const DatabaseError& error) {
    spdlog::warn("monitors will learn of this stop by its silence: {}", error.what());
  }
}

Database& Master::connected() {
  if (database_) return *database_;
  kill_orphaned_workers(settings_.database.state_dir);
  if (const PrivatePostgres postgres{settings_.database};
      settings_.database.is_private() && !postgres.belongs_to_a_service() && postgres.crashed()) {
    spdlog::warn("the private Postgres has crashed");
    postgres.start();
  }
  Database& database = database_.emplace(settings_.database);
  if (const int applied = migrate(database); applied > 0) {
    spdlog::info("applied {} to the control schema",
                 count_of(static_cast<std::size_t>(applied), "migration"));
  }
  database.listen();
  mirror_.distrust();
  refresh(database);
  reachable_since_ = mirror_.now();
  last_heartbeat_ = {};
  has_just_connected_ = true;
  // Before any retry starts: the run that it would repeat may have succeeded.
  if (const auto& config = mirror_.config()) {
    attempt("housekeeping", [&] {
      deliver_kept_outcomes(database, settings_.database.state_dir, config->contract.retention.runs);
    });
  }
  return database;
}

void Master::note_failure(const std::string& problem) {
  database_.reset();
  if (std::exchange(problem_, problem) == problem) return;
  spdlog::error("{}; nothing starts until that is mended, and freshet keeps trying", problem);
  settings_.on_change();
}

void Master::attempt(const std::string& chore, const std::function<void()>& work) {
  try {
    work();
  } catch (const ConnectionLost&) {
    throw;
  } catch (const std::exception& error) {
    if (std::exchange(chore_problems_[chore], error.what()) != error.what())
      spdlog::error("{} fails, and the rest carries on: {}", chore, error.what());
  }
}

Instant Master::reconcile(Database& database) {
  refresh(database);
  if (!may_dispatch(database)) return mirror_.now() + rest_after_failure;

  // What ended while no daemon ran goes on the record before any new config does.
  if (std::exchange(has_just_connected_, false) && mirror_.config())
    attempt("recording promises", [&] { ledger_.keep(database, mirror_); });
  // Another daemon may have published the first config since the last look.
  if (folder_.look(database, mirror_) || !mirror_.config()) refresh(database);
  if (!mirror_.config()) throw NothingToRun{};
  look_for_the_lake();
  const Instant recover_at = recover(database);

  const std::shared_ptr<const ActiveConfig> config = mirror_.config();
  if (is_drained()) plan_again_at_ = Instant::max();  // The drain's end is a change, which wakes the planner.
  if (mirror_.now() >= plan_again_at_) dispatch(database, *config);
  attempt("recording promises", [&] { ledger_.keep(database, mirror_); });
  attempt("housekeeping", [&] { housekeeping_.run(database, config->contract); });
  attempt("measuring replication slots",
          [&] { lake_.measure_slots(database, config->contract, config_folder(settings_.config_path)); });
  return std::min(plan_again_at_, recover_at);
}

void Master::refresh(Database& database) {
  if (!mirror_.refresh(database)) return;
  plan_again_at_ = Instant::min();
  for (const Run& run : mirror_.just_ended()) log_end(run, mirror_.states().at(run.load));
  settings_.on_change();
}

// A break in dispatching that is longer than the poll interval is downtime, so beats must come closer than
// that.
Duration Master::heartbeat_interval() const {
  return mirror_.config() ? std::min(longest_rest, mirror_.config()->contract.poll_interval / 3)
                          : longest_rest;
}

bool Master::may_dispatch(Database& database) {
  const std::string held = clock_guard_.check(mirror_.now(), mirror_.clock_skew(), BootClock::now());
  const bool changed = held.empty() != held_.empty();
  held_ = held;
  const bool beat_is_due = changed || BootClock::now() >= last_heartbeat_ + heartbeat_interval() / 2;
  if (beat_is_due && !failing_) {
    const Duration longest_break = mirror_.config() ? mirror_.config()->contract.poll_interval : 0s;
    awake_since_ = record_heartbeat(database, {id_, settings_.config_path, held_}, longest_break);
    last_heartbeat_ = BootClock::now();
  }
  if (changed) {
    if (held_.empty()) spdlog::info("the clock can be trusted again; carrying on");
    if (!held_.empty()) spdlog::error("nothing starts: {}", held_);
    reachable_since_ = mirror_.now();
    plan_again_at_ = Instant::min();
    settings_.on_change();
  }
  return held_.empty();
}

void Master::look_for_the_lake() {
  const std::string problem = lake_.problem(mirror_.overview().lake);
  if (std::exchange(lake_problem_, problem) == problem) return;
  plan_again_at_ = Instant::min();
  if (problem.empty()) spdlog::info("the lake is in reach again");
  if (!problem.empty()) spdlog::error("no lake load starts on this host: {}", problem);
}

Instant Master::recover(Database& database) {
  Instant look_again = Instant::max();
  bool freed = false;
  std::set<std::int64_t> still_own;
  for (const Lock& lock : mirror_.overview().locks > 0 ? list_locks(database) : std::vector<Lock>{}) {
    LockCheck check;
    attempt("freeing the lock of " + lock.load.text(),
            [&] { check = recover_lock(database, lock, mirror_.now(), reachable_since_); });
    freed = freed || check.freed;
    look_again = std::min(look_again, check.look_again.value_or(Instant::max()));
    if (own_runs_.contains(lock.run.token)) {
      still_own.insert(lock.run.token);
    } else if (check.supervised_here) {
      look_again = std::min(look_again, mirror_.now() + adopted_run_check);
    }
  }
  own_runs_ = std::move(still_own);
  if (freed) refresh(database);
  return look_again;
}

void Master::dispatch(Database& database, const ActiveConfig& config) {
  const LoadStates& states = mirror_.states();
  const Plan plan = make_plan(config.contract, states, {mirror_.now(), awake_since_, lake_problem_.empty()});

  const bool idle = plan.starts.empty() && plan.skips.empty();
  plan_again_at_ = idle ? plan.wake_at.value_or(Instant::max()) : Instant::min();

  if (!plan.skips.empty()) {
    std::vector<SkipRequest> skips;
    skips.reserve(plan.skips.size());
    for (const auto& [name, skip] : plan.skips) skips.push_back({name, states.at(name).version, skip});
    for (const SkipRequest& skipped : record_skips(database, std::move(skips)))
      log_skip(skipped, config.contract.zone);
  }
  if (!plan.starts.empty()) {
    std::vector<LaunchRequest> starts;
    for (const auto& [name, start] : plan.starts) {
      if (starts.size() < most_starts_at_once)
        starts.push_back({&config.contract.at(name), states.at(name).version, start});
    }
    for (const Launched& launched : launcher_.launch(
             database, config.contract, {config.hash, mirror_.overview().commit}, mirror_.now(), starts)) {
      own_runs_.insert(launched.run.token);
    }
  }
}

}  // namespace freshet
