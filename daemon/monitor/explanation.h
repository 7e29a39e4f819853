// Why one load is or is not running, what it waits for, and what would help. Pure, like the planner.
#pragma once

#include <string>
#include <vector>

#include "monitor/freshness.h"

namespace freshet {

struct Remedy {
  std::string command;
  std::string purpose;
};

struct Explanation {
  Assessment assessment;
  // What stands in its way, nearest first: the runs that fill its pool, or each upstream back to the one at
  // fault.
  std::vector<std::string> waits_for;
  std::string backfill;  // How its latest is going; empty if it has had none.
  std::vector<Remedy> remedies;
};

// `not_dispatching` is as for `assess`.
Explanation explain(const Load& load, const Contract& contract, const LoadStates& states, Moment moment,
                    const std::string& not_dispatching);

// "12 of 30 slots succeeded, 18 to go".
std::string describe_backfill(const LoadState& state);

}  // namespace freshet
