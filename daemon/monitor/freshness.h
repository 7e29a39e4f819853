// How fresh each load is, and why. Pure, like the planner whose decisions it reports.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "contract/contract.h"
#include "monitor/workload.h"
#include "planner/decide.h"

namespace freshet {

// Worst first.
enum class Freshness { stale, at_risk, paused, pending, fresh, disabled };

std::string to_string(Freshness freshness);

struct Assessment {
  LoadName load;
  std::string domain;
  Freshness freshness = Freshness::pending;
  std::optional<Instant> last_success;  // When it started, which is how old the data is.
  std::optional<Instant> deadline;      // Nothing while the load is disabled or paused.
  std::optional<Instant> next_slot;
  bool running = false;
  std::string reason;

  bool retries_exhausted = false;  // Never while the load is disabled or paused.
  std::optional<Instant> paused_since;
  std::optional<Duration> last_duration;
  Duration usual_duration{};
  RunCounts ended_runs;
};

struct Assessments {
  std::vector<Assessment> loads;  // By name.
  Workload workload;
  Instant valid_until;  // Unless the state changes first.
};

// `not_dispatching` says why no daemon is starting loads, or is empty.
Assessments assess(const Contract& contract, const LoadStates& states, Moment moment,
                   const std::string& not_dispatching);

}  // namespace freshet
