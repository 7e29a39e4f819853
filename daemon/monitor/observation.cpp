#include "monitor/observation.h"

namespace freshet {

std::string why_not_dispatching(const Overview& overview) {
  if (overview.awake_since) return "";
  return overview.held.empty() ? "no daemon is running" : "the daemon starts nothing, as " + overview.held;
}

}  // namespace freshet
