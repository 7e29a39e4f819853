#include "support/scenario.h"

#include <fmt/core.h>

#include <algorithm>

#include "planner/handover.h"
#include "planner/plan.h"

namespace freshet {

Scenario::Scenario(const std::string& scheduler, const std::string& start)
    : first_day_{start.substr(0, 11)}, now_{valid(scheduler).zone.parse(start).value()}, awake_since_{now_} {
  deploy(scheduler);
}

Instant Scenario::at(const std::string& time) const {
  return contract_.zone.parse(time.find('-') == std::string::npos ? first_day_ + time : time).value();
}

std::string Scenario::show(Instant instant) const {
  const std::string text = contract_.zone.format(instant);
  return text.starts_with(first_day_) ? text.substr(first_day_.size()) : text;
}

void Scenario::deploy(const std::string& scheduler) {
  Contract next = valid(scheduler);
  for (auto& [name, load] : next.loads) load.work = Command{{"true"}};
  for (const Handover& handover : hand_over(contract_, next, states_, now_)) {
    skip(handover.load, {.missed = handover.missed});
    LoadState& state = states_[handover.load];
    state.counts_from = handover.counts_from;
    state.handled_through = handover.handled_through;
    state.owed_since = handover.owed_since;
    if (!handover.enabled) state.queue.clear();
  }
  contract_ = std::move(next);
}

void Scenario::trigger(const std::string& load) {
  states_.at(LoadName{load})
      .queue.push_back({.id = QueueId{next_id_++}, .origin = Origin::trigger, .not_before = now_});
}

void Scenario::pause(const std::string& load, const std::string& until) {
  states_.at(LoadName{load}).pause = Pause{"operator", "maintenance", at(until)};
}

void Scenario::run_until(const std::string& time) { advance(at(time), true); }

void Scenario::daemon_down(const std::string& from, const std::string& until) {
  advance(at(from), true);
  advance(at(until), false);
  awake_since_ = now_;
  dispatch();
}

// Time moves only to the instants that the planner asks for, so a wake-up that it forgets fails a test.
void Scenario::advance(Instant end, bool dispatching) {
  for (;;) {
    while (!endings_.empty() && endings_.begin()->first <= now_)
      finish(endings_.extract(endings_.begin()).value().second);
    const auto wake_at = dispatching ? dispatch() : std::nullopt;
    if (now_ >= end) return;
    now_ = std::min({end, wake_at.value_or(end), endings_.empty() ? end : endings_.begin()->first});
  }
}

std::optional<Instant> Scenario::dispatch() {
  for (;;) {
    const Plan plan = make_plan(contract_, states_, {now_, awake_since_});
    for (const auto& [name, skipped] : plan.skips) skip(name, skipped);
    for (const auto& [name, decided] : plan.starts) start(contract_.at(name), decided);
    if (plan.skips.empty() && plan.starts.empty()) return plan.wake_at;
  }
}

void Scenario::start(const Load& load, const Start& start) {
  LoadState& state = states_.at(load.name);
  REQUIRE(!state.running());
  runs_.push_back({RunId{next_id_++}, load.name, start.origin, start.slot.value_or(now_), start.attempt,
                   RunStatus::running, now_});
  state.last_run = runs_.back();
  state.held_pools = load.pools;
  if (start.origin == Origin::schedule)
    state.handled_through = std::max(state.handled_through, runs_.back().slot);
  std::erase_if(state.queue, [&](const QueuedTry& queued) { return queued.id == start.from_queue; });
  endings_.emplace(now_ + durations_.try_emplace(load.name, 1min).first->second, load.name);
  most_at_once_ = std::max(most_at_once_, endings_.size());
}

void Scenario::skip(const LoadName& load, const Skip& skip) {
  LoadState& state = states_[load];
  for (const Instant slot : skip.missed) {
    runs_.push_back({.load = load, .slot = slot, .status = RunStatus::missed});
    state.handled_through = slot;
  }
  std::erase_if(state.queue,
                [&](const QueuedTry& queued) { return std::ranges::count(skip.dropped, queued.id) > 0; });
}

void Scenario::finish(const LoadName& load) {
  LoadState& state = states_.at(load);
  Run& run = state.last_run.value();
  const int code = exit_codes_[load];
  run.status = code == 0 ? RunStatus::succeeded : RunStatus::failed;
  run.reason = fmt::format("exit code {}", code);
  if (const auto backoff = contract_.retry.backoff_after(run.attempt);
      backoff && Outcome{run.status, code}.worth_retrying()) {
    state.queue.push_back({QueueId{next_id_++}, run.origin, run.slot, run.attempt + 1, now_ + *backoff});
  }
  if (code != 0) return;
  state.last_success = run.started_at;
  state.last_landing = now_;
  if (state.owed_since <= run.started_at) state.owed_since.reset();
  for (const auto& [name, other] : contract_.loads) {
    if (!other.timetable && std::ranges::count(other.after, load) > 0) {
      states_.at(name).owed_since = states_.at(name).owed_since.value_or(now_);
    }
  }
}

Lines Scenario::slots(const std::string& load, bool were_missed) const {
  Lines lines;
  for (const Run& run : runs_) {
    if (run.load.text() == load && (run.status == RunStatus::missed) == were_missed)
      lines.push_back(show(run.slot));
  }
  return lines;
}

Lines Scenario::started(const std::string& load) const { return slots(load, false); }

Lines Scenario::missed(const std::string& load) const { return slots(load, true); }

Lines Scenario::story() const {
  Lines lines;
  for (const Run& run : runs_) {
    if (run.started_at)
      lines.push_back(
          fmt::format("{} {} {} #{}", show(*run.started_at), run.load.text(), show(run.slot), run.attempt));
  }
  return lines;
}

Assessment Scenario::status(const std::string& load) const {
  const std::vector<Assessment> loads = assess(contract_, states_, {now_, awake_since_}, "").loads;
  return *std::ranges::find(loads, LoadName{load}, &Assessment::load);
}

}  // namespace freshet
