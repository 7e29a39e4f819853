// The planner: (contract, state, now) to a decision for every load. It does no I/O and reads no clock, so
// the daemon, the monitor and the tests all get the same answer from it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "planner/decide.h"

namespace freshet {

struct Plan {
  Standings standings;
  std::map<LoadName, Decision> decisions;

  // What to carry out before planning again. Skips come alone: a load that has slots to record as missed also
  // has one to start, and it may be more urgent than those that are ready now.
  std::vector<std::pair<LoadName, Skip>> skips;
  std::vector<std::pair<LoadName, Start>> starts;  // Most urgent first. They all fit.

  std::vector<LoadName> waiting;  // Those that would start, if there were room. Most urgent first.

  std::optional<Instant> wake_at;  // Until then, only a change of state can change a decision.
};

Plan make_plan(const Contract& contract, const LoadStates& states, Moment moment);

// The places in use, counted from the runs that hold locks.
class Capacity {
 public:
  Capacity(const Contract& contract, const LoadStates& states);

  // Why the load does not fit; nothing if it does.
  [[nodiscard]] std::optional<std::string> shortage(const Load& load) const;
  void take(const std::vector<std::string>& pools);

  [[nodiscard]] int running() const { return running_; }
  [[nodiscard]] int used(const std::string& pool) const;

 private:
  const Contract& contract_;
  int running_ = 0;
  std::map<std::string, int> used_;
};

}  // namespace freshet
