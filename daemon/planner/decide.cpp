#include "planner/decide.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "planner/blackouts.h"
#include "planner/ordered_runs.h"
#include "planner/owed_runs.h"
#include "text/messages.h"

namespace freshet {
namespace {

// Limits one decision after a very long outage. The next decision takes the next batch.
constexpr std::size_t most_missed_at_once = 1'000;

using Cause = HoldDecision::Cause;

class LoadDecider {
 public:
  LoadDecider(const Load& load, const DecisionInputs& inputs)
      : load_{load},
        state_{inputs.states.at(load.name)},
        inputs_{inputs},
        config_{inputs.config},
        now_{inputs.context.now},
        due_{due_slots(load, inputs.states, now_, slots_kept() + most_missed_at_once)},
        next_slot_{load.timetable ? load.timetable->next_after(std::max(now_, state_.handled_through))
                                  : std::nullopt} {}

  [[nodiscard]] Decision decide() const {
    if (auto skip = slots_to_skip()) return *skip;
    if (auto skip = retries_to_drop()) return *skip;
    if (auto skip = runs_without_their_upstream()) return *skip;
    if (auto hold = find_hold()) return *hold;
    return apply_blackouts(choose_work(), load_, usual_run_duration(load_, state_), now_, config_.zone);
  }

 private:
  [[nodiscard]] bool is_ready(const QueuedAttempt& queued) const {
    return queued.not_before <= now_ && queued.waits_for.empty();
  }

  [[nodiscard]] Decision choose_work() const {
    Decision decision = decide_without_backfill();
    const auto& next = state_.backfill.next;
    if (!next || std::holds_alternative<StartDecision>(decision)) return decision;
    if (is_ready(*next)) return start_queued(*next);
    return std::get<HoldDecision>(decision).cause == Cause::idle ? hold_queued(*next) : decision;
  }

  // Everything except a backfill, which runs only when nothing else is due.
  [[nodiscard]] Decision decide_without_backfill() const {
    const bool in_order = keeps_every_slot() &&
                          std::ranges::count(state_.queue, RunOrigin::schedule, &QueuedAttempt::origin) > 0;
    const auto ready = std::ranges::find_if(state_.queue, std::bind_front(&LoadDecider::is_ready, this));
    if (ready != state_.queue.end())
      return in_order ? start_queued(*ready) : start_queued_or_due_slot(*ready);

    // What is left in the queue is retries that are backing off, and triggers that wait for an upstream.
    const auto first = std::ranges::min_element(state_.queue, {}, &QueuedAttempt::not_before);
    if (first == state_.queue.end()) return due_.empty() ? idle() : start_slot(due_.front());
    // Otherwise a load without a schedule would run after each of the upstreams that its trigger waits for.
    const bool is_covered_by_trigger = !load_.timetable && !first->waits_for.empty();
    return due_.empty() || in_order || is_covered_by_trigger ? hold_queued(*first) : start_slot(due_.front());
  }

  // A trigger of several loads runs each once. So if a slot is due too, the slot's run counts for the
  // trigger.
  [[nodiscard]] StartDecision start_queued_or_due_slot(const QueuedAttempt& queued) const {
    if (queued.ordered_action && queued.attempt == 1 && due_.size() == 1) {
      // A trigger waits for no condition. Without a schedule, the due slot is the success that the trigger
      // follows.
      if (Decision decision = start_slot(due_.front(), load_.timetable.has_value());
          auto* start = std::get_if<StartDecision>(&decision)) {
        start->from_queue = queued.id;
        return *start;
      }
    }
    return start_queued(queued);
  }

  [[nodiscard]] std::string format_time(Instant instant) const { return config_.zone.format(instant); }
  [[nodiscard]] bool keeps_every_slot() const { return catches_up_every_slot(load_, state_); }
  [[nodiscard]] std::size_t slots_kept() const {
    return keeps_every_slot() ? static_cast<std::size_t>(load_.catch_up_limit) : 1;
  }

  [[nodiscard]] std::string name_of(const QueuedAttempt& queued) const {
    const std::string slot =
        queued.origin == RunOrigin::backfill ? "the backfill of " + format_time(queued.slot.value()) : "";
    if (queued.attempt == 1) return slot.empty() ? "a trigger" : slot;
    return fmt::format("retry {} of {}{}", queued.attempt - 1, config_.retry.retries,
                       slot.empty() ? "" : " for " + slot);
  }

  [[nodiscard]] std::optional<Instant> next_change() const {
    std::optional<Instant> next = next_slot_;
    const auto consider = [&](std::optional<Instant> instant) {
      if (instant > now_) next = earliest_of(next, instant);
    };
    for (const QueuedAttempt& queued : state_.queue) consider(queued.not_before);
    if (state_.backfill.next) consider(state_.backfill.next->not_before);
    if (state_.pause) consider(state_.pause->until);
    return next;
  }

  [[nodiscard]] HoldDecision hold(Cause cause, std::string reason, const LoadName& upstream = {}) const {
    return {cause, std::move(reason), next_change(), upstream.text()};
  }

  [[nodiscard]] HoldDecision hold_queued(const QueuedAttempt& queued) const {
    if (queued.waits_for.empty())
      return hold(Cause::backoff,
                  fmt::format("{} is due at {}", name_of(queued), format_time(queued.not_before)));
    const LoadName& upstream = queued.waits_for.front().load;
    const bool is_running = inputs_.states.at(upstream).running();
    return hold(Cause::upstream,
                fmt::format("{} waits for {}, which {}", name_of(queued), upstream.text(),
                            is_running ? "is running" : why_stopped(upstream).value_or("must run first")),
                upstream);
  }

  [[nodiscard]] std::optional<SkipDecision> drop_if_upstream_failed(const QueuedAttempt& queued) const {
    for (const UpstreamRun& upstream : queued.waits_for) {
      if (config_.find(upstream.load) != nullptr &&
          is_upstream_run_pending(upstream, queued.ordered_action.value(), inputs_.states))
        continue;
      return SkipDecision{.dropped = {queued.id},
                          .reason = fmt::format("{} is dropped, because {} did not succeed before it",
                                                name_of(queued), upstream.load.text())};
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<SkipDecision> runs_without_their_upstream() const {
    for (const QueuedAttempt& queued : state_.queue) {
      if (auto skip = drop_if_upstream_failed(queued)) return skip;
    }
    return state_.backfill.next ? drop_if_upstream_failed(*state_.backfill.next) : std::nullopt;
  }

  // Whether the last success has read all that a run for the slot would read from its upstreams.
  [[nodiscard]] bool has_read_every_upstream(Instant slot) const {
    return std::ranges::none_of(load_.after, [&](const LoadName& upstream) {
      return waits_for(upstream, slot) || inputs_.states.at(upstream).last_success_end > state_.last_success;
    });
  }

  [[nodiscard]] std::optional<SkipDecision> slots_to_skip() const {
    if (load_.timetable && load_.catch_up == CatchUpPolicy::none) {
      const auto on_time =
          std::ranges::lower_bound(due_, inputs_.context.dispatching_since - config_.poll_interval);
      if (on_time != due_.begin()) {
        return SkipDecision{.missed = {due_.begin(), on_time},
                            .reason = "it was due while no daemon could start loads, and catch_up is none"};
      }
    }
    // What the slot waits for has been loaded, and may not come again.
    if (load_.wait_for && load_.timetable && !keeps_every_slot() && !due_.empty() &&
        state_.last_success > due_.back() && has_read_every_upstream(due_.back()))
      return SkipDecision{.missed = due_, .reason = "another run has succeeded while this slot waited"};
    if (due_.size() <= slots_kept()) return std::nullopt;
    return SkipDecision{
        .missed = {due_.begin(), due_.end() - static_cast<std::ptrdiff_t>(slots_kept())},
        .reason = keeps_every_slot()
                      ? fmt::format("more than {} slots were due (catch_up_limit)", slots_kept())
                      : "a newer slot was due before this one could start"};
  }

  [[nodiscard]] std::optional<SkipDecision> retries_to_drop() const {
    const auto against_policy = [&](const QueuedAttempt& queued) -> std::optional<SkipDecision> {
      if (queued.attempt - 1 <= config_.retry.retries) return std::nullopt;
      return SkipDecision{.dropped = {queued.id}, .reason = "the retry policy no longer allows this retry"};
    };
    for (const QueuedAttempt& queued : state_.queue) {
      if (queued.attempt == 1) continue;
      if (auto skip = against_policy(queued)) return skip;
      if (queued.ordered_action) continue;  // Other loads wait for it.
      if (!keeps_every_slot() && state_.last_success > queued.slot) {
        return SkipDecision{
            .dropped = {queued.id},
            .reason = "a later run has succeeded, so there is no need for " + name_of(queued)};
      }
      if (!keeps_every_slot() && !due_.empty() && due_.back() > queued.slot) {
        return SkipDecision{
            .dropped = {queued.id},
            .reason = fmt::format("the slot of {} replaces {}", format_time(due_.back()), name_of(queued))};
      }
    }
    return state_.backfill.next ? against_policy(*state_.backfill.next) : std::nullopt;
  }

  [[nodiscard]] std::string describe_running(const Run& run) const {
    std::string text = fmt::format(
        "run {}{} has been running on {} since {}", to_string(run.id),
        state_.last_attempt() != nullptr ? "" : ", the backfill of " + format_time(run.slot) + ",", run.host,
        format_time(run.started_at.value_or(run.slot)));
    if (const auto& progress = state_.progress)
      text += fmt::format(", and on the entity {} since {}", shorten(progress->entity),
                          format_time(progress->since));
    if (!due_.empty()) text += fmt::format("; the slot of {} waits for it", format_time(due_.front()));
    return text;
  }

  // What stops any run of the load from starting, whoever asked for it.
  [[nodiscard]] std::optional<HoldDecision> find_hold() const {
    if (const auto& pause = state_.pause; pause && state_.paused(now_)) {
      return hold(Cause::paused,
                  fmt::format("paused by {}{}: {}", pause->by,
                              pause->until ? " until " + format_time(*pause->until) : "", pause->reason));
    }
    if (state_.running()) return hold(Cause::running, describe_running(state_.last_run.value()));
    if (!load_.work)
      return hold(Cause::no_load_file,
                  fmt::format("it cannot run without a valid load file, {}.yml", load_.name.text()));
    if (load_.needs_lake_on_host() && !inputs_.context.lake_is_reachable)
      return hold(Cause::no_lake, "this host cannot read the lake");
    return std::nullopt;
  }

  [[nodiscard]] StartDecision start_queued(const QueuedAttempt& queued) const {
    return {queued.origin, queued.slot,       queued.attempt,
            queued.id,     queued.not_before, name_of(queued) + " is due",
            next_change(), queued.entities};
  }

  [[nodiscard]] Decision start_slot(Instant slot, bool needs_condition = true) const {
    const std::string what = load_.timetable ? "the slot of " + format_time(slot)
                                             : "a run for the upstream success of " + format_time(slot);
    for (const LoadName& upstream : load_.after) {
      if (const auto why = waits_for(upstream, slot)) {
        return hold(Cause::upstream, fmt::format("{} waits for {}, which {}", what, upstream.text(), *why),
                    upstream);
      }
    }
    if (auto waiting = wait_for_condition(what, slot); waiting && needs_condition) return *waiting;
    return StartDecision{.slot = slot, .due = slot, .reason = what + " is due", .until = next_change()};
  }

  [[nodiscard]] std::optional<HoldDecision> wait_for_condition(const std::string& what, Instant slot) const {
    const ConditionResult* result =
        state_.condition && state_.condition->slot == slot ? &*state_.condition : nullptr;
    if (!load_.wait_for || (result != nullptr && result->status == ConditionStatus::met)) return std::nullopt;
    HoldDecision waiting =
        hold(Cause::condition, fmt::format("{} waits for {}", what, describe(*load_.wait_for)));
    waiting.slot = slot;
    if (result == nullptr) {
      waiting.reason += ", which has not been checked yet";
      return waiting;
    }
    waiting.reason +=
        fmt::format(" since {}{}{}", format_time(result->since),
                    result->status == ConditionStatus::cannot_check ? ", which cannot be checked" : "",
                    result->detail.empty() ? "" : ": " + result->detail);
    return waiting;
  }

  [[nodiscard]] std::optional<std::string> waits_for(const LoadName& upstream, Instant slot) const {
    const LoadState& state = inputs_.states.at(upstream);
    const bool running = state.running() && state.last_attempt() != nullptr;
    if (!load_.timetable) return running ? std::optional{"is running"} : std::nullopt;
    if (config_.at(upstream).disabled) return why_stopped(upstream);
    const auto blocks_downstream_from = inputs_.deadlines.at(upstream).blocks_downstream_from;
    if (!blocks_downstream_from || *blocks_downstream_from > slot) return std::nullopt;
    if (running) return "is running";
    return why_stopped(upstream).value_or("has not succeeded yet");
  }

  [[nodiscard]] std::optional<std::string> why_stopped(const LoadName& upstream) const {
    if (const auto& disabled = config_.at(upstream).disabled) return "is disabled: " + disabled->reason;
    const LoadState& state = inputs_.states.at(upstream);
    return state.paused(now_) ? std::optional{"is paused: " + state.pause.value().reason} : std::nullopt;
  }

  [[nodiscard]] HoldDecision idle() const {
    if (load_.timetable)
      return hold(Cause::idle, next_slot_ ? "the next slot is " + format_time(*next_slot_)
                                          : "its schedule has no more slots");
    for (const LoadName& upstream : load_.after) {
      if (const auto why = why_stopped(upstream))
        return hold(Cause::upstream, fmt::format("its upstream {} {}", upstream.text(), *why), upstream);
    }
    if (const auto& stopped = inputs_.deadlines.at(load_.name).held_by) {
      return hold(Cause::upstream,
                  fmt::format("{}, further upstream, {}", stopped->text(),
                              why_stopped(*stopped).value_or("is stopped")),
                  *stopped);
    }
    return hold(Cause::idle, "it runs when an upstream succeeds");
  }

  const Load& load_;
  const LoadState& state_;
  const DecisionInputs& inputs_;
  const Config& config_;
  Instant now_;
  std::vector<Instant> due_;  // Oldest first.
  std::optional<Instant> next_slot_;
};

}  // namespace

const std::string& decision_reason(const Decision& decision) {
  return std::visit([](const auto& kind) -> const std::string& { return kind.reason; }, decision);
}

Decision decide(const Load& load, const DecisionInputs& inputs) {
  if (load.disabled)
    return HoldDecision{Cause::disabled,
                        fmt::format("disabled in {}: {}", load.disabled->by, load.disabled->reason)};
  return LoadDecider{load, inputs}.decide();
}

}  // namespace freshet
