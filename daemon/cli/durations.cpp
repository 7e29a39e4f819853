#include "cli/durations.h"

#include <spdlog/spdlog.h>

#include "cli/control_session.h"
#include "contract/spelling.h"
#include "control/private_postgres.h"

namespace freshet::cli {

std::string use_durations_from_history(Contract& contract, const HostSettings& host) {
  std::size_t known = 0;
  try {
    if (const DatabaseAddress address = host.address();
        !address.is_private() || PrivatePostgres{address}.exists()) {
      const ControlSession session{address};
      for (const auto& [name, state] : session.mirror().states()) {
        if (!state.typical_duration || !contract.loads.contains(name)) continue;
        contract.loads.at(name).expected = *state.typical_duration;
        ++known;
      }
    }
  } catch (const std::runtime_error& error) {
    spdlog::warn("going by expected_minutes alone: {}", error.what());
  }
  if (known == 0) return "expected_minutes";
  return known == contract.loads.size()
             ? "history"
             : "history for " + count_of(known, "load") + ", else expected_minutes";
}

}  // namespace freshet::cli
