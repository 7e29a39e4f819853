#include "planner/standing.h"

#include <algorithm>

namespace freshet {
namespace {

// Its slots are its upstreams' landings, which come later than the slots that caused them. So whatever it
// owes holds every downstream slot, and whatever holds its upstreams holds it.
void follow_upstreams(const Load& load, const Contract& contract, const LoadStates& states, Instant now,
                      const Standings& standings, Standing& standing) {
  if (standing.owed) standing.blocks_from = Instant::min();
  for (const LoadName& name : load.after) {
    if (contract.at(name).disabled) continue;
    const Standing& upstream = standings.at(name);
    standing.blocks_from = earliest(standing.blocks_from, upstream.blocks_from);
    if (states.at(name).paused(now)) continue;  // It is not stale, whatever its deadline.
    if (earliest(standing.deadline, upstream.deadline) != standing.deadline) {
      standing.deadline = upstream.deadline;
      standing.deadline_of = name;
    }
  }
}

// Under `catch_up: all` a success can start after a slot that is itself still to run.
std::optional<Instant> oldest_unfinished(const Load& load, const LoadState& state) {
  const bool keeps_every_slot = load.catch_up == CatchUp::all;
  auto oldest = load.timetable.value().next_after(state.handled_through);
  if (const auto& run = state.last_run;
      run && run->origin == Origin::schedule && run->status != RunStatus::succeeded)
    oldest = run->slot;
  for (const QueuedTry& queued : state.queue) {
    if (keeps_every_slot && queued.origin == Origin::schedule) oldest = earliest(oldest, queued.slot);
  }
  return oldest;
}

}  // namespace

std::optional<Instant> oldest_owed(const Load& load, const LoadStates& states) {
  const LoadState& state = states.at(load.name);
  const Instant covered = std::max(state.counts_from, state.last_success.value_or(Instant::min()));
  auto owed = state.owed_since;
  if (load.disabled) return owed;
  if (load.timetable) return earliest(owed, load.timetable->next_after(covered));
  for (const LoadName& upstream : load.after) {
    if (const auto landing = states.at(upstream).last_landing; landing > covered)
      owed = earliest(owed, landing);
  }
  return owed;
}

Standing assess_standing(const Load& load, const Contract& contract, const LoadStates& states,
                         const Standings& standings, Instant now) {
  const LoadState& state = states.at(load.name);
  Standing standing{.owed = oldest_owed(load, states)};
  standing.deadline = load.promise.deadline(standing.owed, state.last_success);
  if (load.timetable) {
    standing.blocks_from = earliest(standing.owed, oldest_unfinished(load, state));
  } else {
    follow_upstreams(load, contract, states, now, standings, standing);
  }
  return standing;
}

}  // namespace freshet
