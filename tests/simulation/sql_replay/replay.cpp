#include "replay.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "control/conditions.h"
#include "control/loads.h"
#include "control/marks.h"
#include "control/renames.h"
#include "control/schema.h"
#include "state_text.h"

namespace freshet {
namespace {

// These hide Postgres's own functions, so the unchanged SQL reads the simulated clock.
constexpr const char* simulated_clock_sql = R"(
    create schema simulated;
    create function simulated.now() returns timestamptz language sql stable
        return current_setting('simulated.now')::timestamptz;
    create function simulated.clock_timestamp() returns timestamptz language sql return simulated.now();
    set search_path = simulated, pg_catalog)";

void require(bool holds, const LoadName& load, const char* what) {
  if (!holds) throw std::runtime_error{fmt::format("Postgres has refused {} of {}", what, load.text())};
}

}  // namespace

SqlReplay::SqlReplay(Database& database, Dice& dice, Instant now)
    : database_{database}, dice_{dice}, simulation_{*this, now} {
  set_database_clock();
  database_.run_script(simulated_clock_sql);
  migrate(database_);
}

void SqlReplay::set_database_clock() {
  database_.query("select set_config('simulated.now', $1, false)", format_utc(now()));
}

void SqlReplay::compare(const std::string& change) {
  ++counts_[change];
  stored_.refresh(database_);
  for (const auto& [name, simulated] : simulation_.states()) {
    LoadState stored = stored_.states().at(name);
    const auto text_of = [](const LoadState& state, std::int64_t missed) {
      return fmt::format("{}missed slots: {}\n", comparable_state_text(state), missed);
    };
    const std::string expected = text_of(simulated, missed_[name]);
    const std::string found = text_of(stored, stored.ended_runs[RunStatus::missed]);
    if (expected != found)
      throw std::runtime_error{
          fmt::format("after a {} at {}, the simulation has for {}:\n{}\nand Postgres has:\n{}", change,
                      format_utc(now()), name.text(), expected, found)};
  }
}

void SqlReplay::run_until(Instant end) {
  for (;;) {
    const std::optional<Instant> wake_at = make_decisions();
    if (now() >= end) return;
    let_runs_end_until(std::min({wake_at.value_or(end), simulation_.next_ending(), end}));
  }
}

void SqlReplay::let_runs_end_until(Instant end) {
  while (simulation_.next_ending() <= end) {
    simulation_.let_runs_end_until(simulation_.next_ending());
    compare("finish");
  }
  simulation_.let_runs_end_until(end);
  set_database_clock();
}

// Returns when to decide again.
std::optional<Instant> SqlReplay::make_decisions() {
  for (;;) {
    Planner planner{simulation_.config(), simulation_.states()};
    for (const Load* load : planner.update(simulation_.context())) {
      const auto* hold = std::get_if<HoldDecision>(&planner.decision(load->name));
      if (hold != nullptr && hold->slot && dice_.roll(4) == 0) meet_condition(load->name, *hold->slot);
    }
    const Plan plan = planner.plan();
    for (const auto& [name, decision] : plan.skips) skip(name, decision);
    for (const auto& [name, decision] : plan.starts) claim(simulation_.config().at(name), decision);
    if (plan.skips.empty() && plan.starts.empty()) return plan.wake_at;
  }
}

QueuedAttemptId SqlReplay::stored_id(const LoadName& load, QueuedAttemptId simulated) const {
  const std::vector<QueuedAttempt>& queue = simulation_.states().at(load).queue;
  const LoadState& stored = stored_.states().at(load);
  const auto found = std::ranges::find(queue, simulated, &QueuedAttempt::id);
  return found == queue.end() ? stored.backfill.next.value().id
                              : stored.queue.at(static_cast<std::size_t>(found - queue.begin())).id;
}

void SqlReplay::claim(const Load& load, const StartDecision& decision) {
  StartDecision for_postgres = decision;
  if (decision.from_queue) for_postgres.from_queue = stored_id(load.name, *decision.from_queue);
  const Config& config = simulation_.config();
  const LockClaim claim =
      make_lock_claim(config, stored_.states(), load, stored_.states().at(load.name).version, for_postgres);
  const ConfigRevision revision{"hash", ""};
  const auto granted = claim_locks(database_, {config, revision, "/state", now()}, {claim}).at(0);
  require(granted.has_value(), load.name, "a claim");
  running_[load.name] = granted.value().key;
  simulation_.start(load, decision);
  // An edit may give the load upstreams before the run ends.
  if (load.data_upstreams.empty()) simulation_.change(load.name).run_input_as_of = now();
  compare(decision.attempt > 1 ? "retry" : "start");
}

void SqlReplay::skip(const LoadName& load, const SkipDecision& decision) {
  SkipDecision for_postgres = decision;
  for (QueuedAttemptId& id : for_postgres.dropped) id = stored_id(load, id);
  require(!record_skipped_slots(database_, {{load, stored_.states().at(load).version, for_postgres}}).empty(),
          load, "a skip");
  simulation_.skip(load, decision);
  compare(decision.dropped.empty() ? "missed slot" : "dropped run");
}

void SqlReplay::meet_condition(const LoadName& load, Instant slot) {
  constexpr std::int64_t token = 1;
  require(claim_condition_checks(database_, {{load, slot, now() + 1min}}, token, 1min).contains(load), load,
          "a check of the condition");
  record_condition_outcomes(database_, token, {{load, {ConditionStatus::met}}});
  simulation_.meet_condition(load, slot);
  compare("met condition");
}

Duration SqlReplay::start(const Load& /*load*/, const Run& /*run*/) {
  return (1 + dice_.roll(dice_.roll(5) == 0 ? 12 * 3600 : 600)) * 1s;
}

Outcome SqlReplay::finish(const LoadName& load) {
  const std::array failures{Outcome{RunStatus::failed, 1}, Outcome{RunStatus::failed, exit_bad_data},
                            Outcome{RunStatus::timed_out}, Outcome{RunStatus::lost}};
  Outcome outcome = dice_.roll(3) == 0 ? dice_.pick(failures) : Outcome{RunStatus::succeeded, 0};
  if (cancelled_.erase(load) > 0) outcome = {RunStatus::cancelled};
  set_database_clock();
  const RunIdAndToken run = running_.at(load);
  require(outcome.status == RunStatus::lost
              ? expire_lock(database_, run.id, LockExpiryCause::supervisor_died, "")
              : finish_run(database_, run, outcome) == FinishRunResult::recorded,
          load, "the outcome");
  ++counts_[to_string(outcome.status) + " run"];
  return outcome;
}

std::optional<Instant> SqlReplay::source_as_of(const Load& load, const Run& /*run*/) {
  return simulation_.states().at(load.name).run_input_as_of;
}

void SqlReplay::deploy(const EditableConfig& editable) {
  Config config = editable.config();
  for (auto& [name, load] : config.loads) load.reads_live_source = true;
  LoadStates states = stored_.states();
  const LoadRenames renames =
      find_renames(simulation_.config(), config, [&](const LoadName& name) { return states.contains(name); });
  apply_load_renames_to_map(states, renames);
  apply_load_renames_to_map(missed_, renames);
  const ConfigFiles files = editable.files();
  LoadStateTransaction change{database_};
  rename_loads(database_, change, renames);
  activate_config(database_, change, {files},
                  compute_states_after_reload(config_with_renamed_loads(simulation_.config(), renames),
                                              config, states, now()));
  change.commit();
  simulation_.deploy(std::move(config));
  compare(renames.empty() ? "reload" : "rename");
}

void SqlReplay::trigger(const std::vector<LoadName>& loads) {
  trigger_loads(database_, {loads}, plan_trigger(simulation_.config(), loads));
  simulation_.trigger(loads);
  compare("trigger");
}

void SqlReplay::backfill(const std::vector<LoadName>& loads, TimeRange range) {
  const std::vector<RunToQueue> runs = plan_backfill(simulation_.config(), loads, range);
  const auto has_a_run = [&runs](const LoadName& load) {
    return std::ranges::count(runs, load, &RunToQueue::load) > 0;
  };
  if (!std::ranges::all_of(loads, has_a_run)) return;
  start_backfills(database_, {loads}, runs);
  simulation_.backfill(loads, range);
  compare("backfill");
}

void SqlReplay::pause(const LoadName& load, Instant until) {
  pause_loads(database_, {.loads = {load}, .reason = "a fault"}, until);
  simulation_.change(load).pause = Pause{.until = until};
  compare("pause");
}

void SqlReplay::cancel(const LoadName& load) {
  cancel_loads(database_, {{load}}, "cancel");
  LoadState& state = simulation_.change(load);
  state.queue.clear();
  state.backfill = {state.backfill.slots, state.backfill.succeeded};
  if (state.running()) cancelled_.insert(load);
  compare("cancel");
}

// A mark takes its time from the cache's clock, which keeps running. So the simulation follows Postgres here.
void SqlReplay::mark(const LoadName& load) {
  const Instant before = now();
  mark_loads_succeeded(database_, stored_, {{load}}, std::nullopt);
  stored_.refresh(database_);
  simulation_.let_runs_end_until(stored_.states().at(load).last_success_end.value());
  simulation_.mark(load);
  compare("mark");
  let_runs_end_until(before + 1min);
}

}  // namespace freshet
