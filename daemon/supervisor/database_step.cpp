#include "supervisor/database_step.h"

namespace freshet {

void use_database_within_lease(const RunContext& context, const std::function<void(Database&)>& work) {
  for (;;) {
    try {
      Database database = connect_with_lease_timeout(context.job);
      return work(database);
    } catch (const ConnectionLost&) {
      if (context.lease.status().over()) throw;
    }
    wait_readable({}, reconnect_delay(context.job.lease));
  }
}

}  // namespace freshet
