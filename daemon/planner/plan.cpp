#include "planner/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

namespace freshet {

Capacity::Capacity(const Contract& contract, const LoadStates& states) : contract_{contract} {
  for (const auto& [name, state] : states) {
    if (state.running()) take(state.held_pools);
  }
}

std::optional<std::string> Capacity::shortage(const Load& load) const {
  for (const std::string& pool : load.pools) {
    const int size = contract_.pools.at(pool);
    if (used(pool) >= size) return fmt::format("pool {} is full ({} of {})", pool, used(pool), size);
  }
  if (running_ < contract_.max_concurrent) return std::nullopt;
  return fmt::format("max_concurrent is reached ({} of {})", running_, contract_.max_concurrent);
}

int Capacity::used(const std::string& pool) const {
  const auto found = used_.find(pool);
  return found == used_.end() ? 0 : found->second;
}

void Capacity::take(const std::vector<std::string>& pools) {
  ++running_;
  for (const std::string& pool : pools) ++used_[pool];
}

Plan make_plan(const Contract& contract, const LoadStates& states, Moment moment) {
  Plan plan{.standings = assess_standings(contract, states, moment.now)};
  const Situation situation{contract, states, plan.standings, moment};

  using Urgency = std::tuple<int, Instant, Instant, LoadName>;
  std::vector<Urgency> candidates;
  for (const auto& [name, load] : contract.loads) {
    Decision decision = decide(load, situation);
    if (const auto* hold = std::get_if<Hold>(&decision)) plan.wake_at = earliest(plan.wake_at, hold->until);
    if (const auto* skip = std::get_if<Skip>(&decision)) plan.skips.emplace_back(name, *skip);
    if (const auto* start = std::get_if<Start>(&decision)) {
      candidates.emplace_back(-load.priority, plan.standings.at(name).deadline.value_or(Instant::max()),
                              start->due, name);
    }
    plan.decisions.emplace_hint(plan.decisions.end(), name, std::move(decision));
  }

  std::ranges::sort(candidates);
  Capacity capacity{contract, states};
  for (const auto& [priority, deadline, due, name] : candidates) {
    const Load& load = contract.at(name);
    Decision& decision = plan.decisions.at(name);
    if (const auto shortage = capacity.shortage(load)) {
      const auto next_slot = load.timetable ? load.timetable->next_after(moment.now) : std::nullopt;
      decision = Hold{fmt::format("{}, but {}", reason_of(decision), *shortage), next_slot};
      plan.wake_at = earliest(plan.wake_at, next_slot);
      plan.waiting.push_back(name);
    } else {
      capacity.take(load.pools);
      if (plan.skips.empty()) plan.starts.emplace_back(name, std::get<Start>(decision));
    }
  }
  return plan;
}

}  // namespace freshet
