// How busy the scheduler is: what runs, what waits, and in which pools.
#pragma once

#include <map>
#include <string>

#include "planner/plan.h"

namespace freshet {

struct Occupancy {
  int size = 0;
  int used = 0;
  int waiting = 0;  // Loads that are due, and have no place.
};

struct Workload {
  Occupancy overall;  // Against max_concurrent.
  std::map<std::string, Occupancy> pools;
  int queued_retries = 0;
  int queued_requests = 0;  // First tries that somebody has asked for.
  int queued_backfill_slots = 0;
};

Workload measure_workload(const Contract& contract, const LoadStates& states, const Plan& plan);

}  // namespace freshet
