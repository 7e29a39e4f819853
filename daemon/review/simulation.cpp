#include "review/simulation.h"

#include <algorithm>

#include "planner/data_age.h"
#include "planner/owed_runs.h"
#include "planner/state_after_reload.h"

namespace freshet {
namespace {

// Returns the entry's ordered action.
std::optional<OperatorActionId> dequeue(LoadState& state, QueuedAttemptId id) {
  if (state.backfill.next && state.backfill.next->id == id) {
    --state.backfill.queued;
    return std::exchange(state.backfill.next, std::nullopt).value().ordered_action;
  }
  const auto queued = std::ranges::find(state.queue, id, &QueuedAttempt::id);
  if (queued == state.queue.end()) return std::nullopt;
  const auto action = queued->ordered_action;
  state.queue.erase(queued);
  return action;
}

}  // namespace

void Simulation::resume(const Config& config, LoadStates states, PlanningContext context) {
  config_ = &config;
  states_ = std::move(states);
  context_ = context;
  next_id_ = std::int64_t{1} << 62U;  // Above the ids that the database has given out.
  for (auto& [name, state] : states_) {
    const Load* load = config.find(name);
    if (load != nullptr && !load->disabled && !load->timetable) {
      for (const LoadName& upstream : load->after) unscheduled_downstream_.emplace(upstream, name);
    }
    const auto note_waits = [&, &waiting = name](const QueuedAttempt& queued) {
      for (const UpstreamRun& upstream : queued.waits_for) queued_behind_[upstream.load].insert(waiting);
    };
    std::ranges::for_each(state.queue, note_waits);
    if (Backfill& backfill = state.backfill; backfill.queued > 0) {
      // A state has only the first slot of a backfill. The others take as long, whichever they are.
      std::deque<QueuedAttempt>& later = later_backfill_slots_[name];
      const QueuedAttempt any_slot{new_queue_id(), RunOrigin::backfill, context.now, 1, context.now};
      note_waits(later.emplace_back(std::exchange(backfill.next, std::nullopt).value_or(any_slot)));
      while (std::ssize(later) < backfill.queued)
        later.push_back({new_queue_id(), RunOrigin::backfill, later.front().slot, 1, context.now,
                         later.front().ordered_action});
      queue_next_backfill_slot(name);
    }
    if (!state.running()) continue;
    const Instant started = state.last_run.value().started_at.value_or(context.now);
    endings_.emplace(
        std::max(context.now, started + (load != nullptr ? usual_run_duration(*load, state) : 0s)), name);
  }
  planner_.emplace(config, states_);
}

void Simulation::deploy(Config config) {
  for (auto& [name, load] : config.loads) load.work = Command{};
  unscheduled_downstream_.clear();
  const LoadRenames renames =
      find_renames(*config_, config, [this](const LoadName& name) { return states_.contains(name); });
  rename(renames);
  for (const StateAfterReload& carried : compute_states_after_reload(
           config_with_renamed_loads(*config_, renames), config, states_, context_.now)) {
    for (const Instant slot : carried.missed) simulated_.miss(carried.load, slot);
    for (const LoadName& upstream : carried.follows) unscheduled_downstream_.emplace(upstream, carried.load);
    LoadState& state = states_[carried.load];
    state.schedule_effective_from = carried.schedule_effective_from;
    state.handled_through = carried.handled_through;
    state.owed_since = carried.owed_since;
    state.owed_next = carried.owed_next;
    if (carried.enabled) continue;
    state.queue.clear();
    state.backfill = {state.backfill.slots, state.backfill.succeeded};
  }
  deployed_ = std::move(config);
  config_ = &deployed_;
  planner_.emplace(*config_, states_);
}

LoadState& Simulation::change(const LoadName& load) {
  planner_->touch(load);
  LoadState& state = states_.at(load);
  ++state.version;
  return state;
}

void Simulation::rename(const LoadRenames& renames) {
  if (renames.empty()) return;
  apply_load_renames_to_map(states_, renames);
  apply_load_renames_to_map(later_backfill_slots_, renames);
  queued_behind_.clear();
  for (auto& [name, state] : states_) {
    if (state.last_run) state.last_run->load = name;
    for (QueuedAttempt* queued : queued_runs_of(name)) {
      for (UpstreamRun& upstream : queued->waits_for) {
        if (renames.contains(upstream.load)) upstream.load = renames.at(upstream.load);
        queued_behind_[upstream.load].insert(name);
      }
    }
  }
}

std::vector<QueuedAttempt*> Simulation::queued_runs_of(const LoadName& load) {
  LoadState& state = states_.at(load);
  std::vector<QueuedAttempt*> all;
  for (QueuedAttempt& queued : state.queue) all.push_back(&queued);
  if (state.backfill.next) all.push_back(&*state.backfill.next);
  for (QueuedAttempt& queued : later_backfill_slots_[load]) all.push_back(&queued);
  return all;
}

void Simulation::trigger(const std::vector<LoadName>& loads) {
  queue(plan_trigger(*config_, loads), RunOrigin::trigger, loads.size() > 1);
}

void Simulation::backfill(const std::vector<LoadName>& loads, TimeRange range) {
  for (const LoadName& load : loads) {
    change(load).backfill = {};
    later_backfill_slots_[load].clear();
  }
  queue(plan_backfill(*config_, loads, range), RunOrigin::backfill, loads.size() > 1);
  for (const LoadName& load : loads) queue_next_backfill_slot(load);
}

void Simulation::queue(const std::vector<RunToQueue>& runs, RunOrigin origin, bool is_ordered) {
  const auto action = is_ordered ? std::optional{OperatorActionId{next_id_++}} : std::nullopt;
  for (const RunToQueue& run : runs) {
    LoadState& state = change(run.load);
    const QueuedAttempt queued{new_queue_id(), origin, run.slot, 1, context_.now, action, run.waits_for};
    for (const UpstreamRun& upstream : run.waits_for) queued_behind_[upstream.load].insert(run.load);
    if (origin == RunOrigin::backfill) {
      later_backfill_slots_[run.load].push_back(queued);
      state.backfill.slots = ++state.backfill.queued;
    } else {
      state.queue.push_back(queued);
    }
  }
}

void Simulation::queue_next_backfill_slot(const LoadName& load) {
  Backfill& backfill = states_.at(load).backfill;
  if (backfill.queued == 0 || backfill.next) return;
  std::deque<QueuedAttempt>& later = later_backfill_slots_.at(load);
  backfill.next = later.front();
  later.pop_front();
}

// Without an action, it releases the runs of every action.
void Simulation::release_runs_behind(const UpstreamRun& succeeded, std::optional<OperatorActionId> action) {
  for (const LoadName& waiting : queued_behind_[succeeded.load]) {
    for (QueuedAttempt* queued : queued_runs_of(waiting)) {
      if ((!action || queued->ordered_action == action) && std::erase(queued->waits_for, succeeded) > 0)
        change(waiting);
    }
  }
}

void Simulation::mark(const LoadName& load) {
  LoadState& state = change(load);
  const Instant now = context_.now;
  for (const Instant slot : slots_replaced_by_mark(config_->at(load), state, now))
    simulated_.miss(load, slot);
  state.last_run = {RunId{next_id_++}, load, RunOrigin::mark, now, 1, RunStatus::succeeded, now, now};
  state.last_success = std::max(state.last_success, std::optional{now});
  state.last_success_end = now;
  state.handled_through = std::max(state.handled_through, now);
  state.owed_since = state.owed_next = std::nullopt;
  state.retries_exhausted = false;
  state.condition.reset();
  state.queue.clear();
  release_runs_behind({load}, std::nullopt);
  tell_downstream_loads(load);
}

void Simulation::meet_condition(const LoadName& load, Instant slot) {
  change(load).condition = {slot, context_.now, ConditionStatus::met};
}

void Simulation::run_until(Instant end) { advance(end, true); }

void Simulation::simulate_daemon_outage_until(Instant end) {
  advance(end, false);
  context_.dispatching_since = context_.now;
  start_due_runs();
}

void Simulation::set_clock_back(Duration by) {
  context_.now -= by;
  context_.dispatching_since = std::min(context_.dispatching_since, context_.now);
  for (const auto& [end, load] : std::exchange(endings_, {})) endings_.emplace(end - by, load);
  start_due_runs();
}

void Simulation::advance(Instant end, bool dispatching) {
  for (;;) {
    while (next_ending() <= context_.now) finish(endings_.extract(endings_.begin()).value().second);
    const auto wake_at = dispatching ? start_due_runs() : std::nullopt;
    if (context_.now >= end) return;
    context_.now = std::min({wake_at.value_or(end), next_ending(), end});
  }
}

std::optional<Instant> Simulation::start_due_runs() {
  for (;;) {
    bool has_met_a_condition = false;
    for (const Load* load : planner_->update(context_)) {
      const Decision& decision = planner_->decision(load->name);
      simulated_.decided(*load, planner_->deadlines().at(load->name), decision);
      const auto* hold = std::get_if<HoldDecision>(&decision);
      if (hold == nullptr || !hold->slot || !simulated_.is_condition_met(*load, *hold->slot)) continue;
      meet_condition(load->name, *hold->slot);
      has_met_a_condition = true;
    }
    if (has_met_a_condition) continue;
    const Plan plan = planner_->plan();
    for (const auto& [name, skipped] : plan.skips) skip(name, skipped);
    for (const auto& [name, started] : plan.starts) start(config_->at(name), started);
    if (plan.skips.empty() && plan.starts.empty()) return plan.wake_at;
  }
}

void Simulation::start(const Load& load, const StartDecision& start) {
  LoadState& state = change(load.name);
  const Run& run = state.last_run.emplace(Run{RunId{next_id_++}, load.name, start.origin,
                                              start.slot.value_or(context_.now), start.attempt,
                                              RunStatus::running, context_.now});
  state.held_pools = load.pools;
  update_owed_runs_on_start(state);
  const LoadName* oldest = upstream_with_oldest_data(load, states_);
  state.run_input_as_of = oldest != nullptr ? states_.at(*oldest).data_as_of : std::nullopt;
  if (start.origin == RunOrigin::schedule) state.handled_through = std::max(state.handled_through, run.slot);
  state.ordered_action_of_last_run = start.from_queue ? dequeue(state, *start.from_queue) : std::nullopt;
  queue_next_backfill_slot(load.name);
  state.condition.reset();
  // Every run takes some time, because a downstream load tells successes apart by their end times.
  endings_.emplace(context_.now + std::max(simulated_.start(load, run), Duration{1}), load.name);
}

void Simulation::skip(const LoadName& load, const SkipDecision& skip) {
  LoadState& state = change(load);
  for (const Instant slot : skip.missed) {
    simulated_.miss(load, slot);
    state.handled_through = slot;
  }
  for (const QueuedAttemptId id : skip.dropped) dequeue(state, id);
  queue_next_backfill_slot(load);
}

void Simulation::finish(const LoadName& load) {
  LoadState& state = change(load);
  Run& run = state.last_run.value();
  if (run.origin == RunOrigin::maintenance) {
    // It has only borrowed the load's lock.
    state.last_run.reset();
    return;
  }
  const Outcome outcome = simulated_.finish(load);
  run.status = outcome.status;
  run.reason = outcome.reason;

  const Load* in_force = config_->find(load);
  const auto backoff =
      run.origin == RunOrigin::run ? std::nullopt : config_->retry.backoff_after(run.attempt);
  std::optional<QueuedAttempt> retry;
  if (backoff && outcome.is_retryable() && in_force != nullptr && !in_force->disabled)
    retry = {new_queue_id(),
             run.origin,
             run.slot,
             run.attempt + 1,
             context_.now + *backoff,
             state.ordered_action_of_last_run};
  if (const auto action = state.ordered_action_of_last_run; action && run.status == RunStatus::succeeded)
    release_runs_behind({load, run.origin == RunOrigin::backfill ? std::optional{run.slot} : std::nullopt},
                        action);

  if (run.origin == RunOrigin::backfill) {
    state.backfill.succeeded += run.status == RunStatus::succeeded ? 1 : 0;
    state.backfill.queued += retry ? 1 : 0;
    if (state.backfill.next) later_backfill_slots_.at(load).push_front(*state.backfill.next);
    state.backfill.next = retry;
    queue_next_backfill_slot(load);
  } else if (retry) {
    state.queue.push_back(*retry);
  } else if (run.status == RunStatus::succeeded) {
    record_success(load, state);
  } else if (run.status != RunStatus::cancelled && run.origin != RunOrigin::run) {
    state.retries_exhausted = true;
  }
}

void Simulation::record_success(const LoadName& load, LoadState& state) {
  state.retries_exhausted = false;
  const auto started_at = state.last_run.value().started_at;
  const Load* in_force = config_->find(load);
  const bool runs_after_upstreams = in_force != nullptr && !in_force->disabled && !in_force->timetable;
  state.last_success = std::max(state.last_success, started_at);
  state.last_success_end = context_.now;
  if (in_force != nullptr) {
    state.source_as_of = simulated_.source_as_of(*in_force, state.last_run.value());
    state.data_as_of = in_force->data_upstreams.empty() ? state.source_as_of
                                                        : std::min(state.source_as_of, state.run_input_as_of);
  }
  update_owed_runs_on_success(state, runs_after_upstreams);
  tell_downstream_loads(load);
}

void Simulation::tell_downstream_loads(const LoadName& load) {
  for (auto [link, end] = unscheduled_downstream_.equal_range(load); link != end; ++link)
    update_owed_runs_on_upstream_success(change(link->second), context_.now);
}

}  // namespace freshet
