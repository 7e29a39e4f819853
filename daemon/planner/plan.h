// The planner: (contract, state, now) to a decision for every load. It does no I/O and reads no clock, so
// the daemon, the monitor, a forecast and the tests all get the same answer from it.
#pragma once

#include <map>
#include <vector>

#include "planner/agenda.h"

namespace freshet {

struct Plan : Moves {
  Standings standings;
  std::map<LoadName, Decision> decisions;  // A load that would start, but has no place, is held.
  std::vector<LoadName> waiting;           // Those loads.
};

Plan make_plan(const Contract& contract, const LoadStates& states, Moment moment);

}  // namespace freshet
