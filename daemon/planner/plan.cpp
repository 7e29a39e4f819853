#include "planner/plan.h"

#include <set>

namespace freshet {

Plan make_plan(const Contract& contract, const LoadStates& states, Moment moment) {
  Agenda agenda{contract, states};
  agenda.update(moment);
  Plan plan{agenda.moves(), agenda.standings()};

  Capacity capacity{contract, states};
  std::set<const Load*> admitted;
  for (const Load* load : agenda.admitted()) {
    capacity.take(load->pools);
    admitted.insert(load);
  }
  for (const auto& [name, load] : contract.loads) {
    Decision decision = agenda.decision(name);
    if (const auto* start = std::get_if<Start>(&decision); start != nullptr && !admitted.contains(&load)) {
      const Shortage shortage =
          capacity.shortage(load).value_or(Shortage{"", "other loads wait for its pools, and go first"});
      decision = Hold{Hold::Cause::capacity, start->reason + ", but " + shortage.reason, start->until,
                      shortage.pool};
      plan.waiting.push_back(name);
    }
    plan.decisions.emplace_hint(plan.decisions.end(), name, std::move(decision));
  }
  return plan;
}

}  // namespace freshet
