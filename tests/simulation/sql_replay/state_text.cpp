#include "state_text.h"

#include <fmt/format.h>

#include <set>

namespace freshet {
namespace {

std::string instant_text(std::optional<Instant> instant) { return instant ? format_utc(*instant) : "none"; }

std::string queued_text(const QueuedAttempt& queued) {
  std::set<std::string> waits;
  for (const UpstreamRun& upstream : queued.waits_for)
    waits.insert(upstream.load.text() + " " + instant_text(upstream.slot));
  return fmt::format("queued: {} of {}, attempt {}, not before {}, ordered {}, waits for [{}]\n",
                     to_string(queued.origin), instant_text(queued.slot), queued.attempt,
                     instant_text(queued.not_before), queued.ordered_action.has_value(),
                     fmt::join(waits, ", "));
}

}  // namespace

std::string comparable_state_text(const LoadState& state) {
  std::string text;
  const auto add = [&text](const char* name, std::optional<Instant> instant) {
    text += fmt::format("{}: {}\n", name, instant_text(instant));
  };
  add("schedule effective from", state.schedule_effective_from);
  add("handled through", state.handled_through);
  add("owed since", state.owed_since);
  add("owed next", state.owed_next);
  add("last success", state.last_success);
  add("last success's end", state.last_success_end);
  add("data as of", state.data_as_of);
  add("paused until", state.pause ? state.pause->until : std::nullopt);
  add("condition met for", state.condition ? std::optional{state.condition->slot} : std::nullopt);
  text += fmt::format("retries exhausted: {}\n", state.retries_exhausted);
  if (const auto& run = state.last_run) {
    text += fmt::format("last run: {} of {}, attempt {}, started {}, {}\n", to_string(run->origin),
                        instant_text(run->slot), run->attempt, instant_text(run->started_at),
                        to_string(run->status));
  }
  if (state.running()) {
    text += fmt::format("holds: [{}], ordered {}\n", fmt::join(state.held_pools, ", "),
                        state.ordered_action_of_last_run.has_value());
  }
  for (const QueuedAttempt& queued : state.queue) text += queued_text(queued);
  const Backfill& backfill = state.backfill;
  text += fmt::format("backfill: {} slots, {} succeeded, {} queued\n", backfill.slots, backfill.succeeded,
                      backfill.queued);
  return backfill.next ? text + queued_text(*backfill.next) : text;
}

}  // namespace freshet
