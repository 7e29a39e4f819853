#include "monitor/workload.h"

namespace freshet {

Workload measure_workload(const Contract& contract, const LoadStates& states, const Plan& plan) {
  const Capacity capacity{contract, states};
  Workload workload{.overall = {contract.max_concurrent, capacity.running()}};
  for (const auto& [pool, size] : contract.pools) workload.pools[pool] = {size, capacity.used(pool)};
  for (const LoadName& name : plan.waiting) {
    ++workload.overall.waiting;
    for (const std::string& pool : contract.at(name).pools) ++workload.pools.at(pool).waiting;
  }
  for (const auto& [name, state] : states) {
    workload.queued_backfill_slots += state.backfill.queued;
    for (const QueuedTry& queued : state.queue)
      ++(queued.attempt > 1 ? workload.queued_retries : workload.queued_requests);
  }
  return workload;
}

}  // namespace freshet
