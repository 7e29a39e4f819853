// The parts of a load's state that both the simulation and the control schema keep, as text to compare.
#pragma once

#include <string>

#include "planner/state.h"

namespace freshet {

// One line for each part. It leaves out ids, which each side counts in its own way.
std::string comparable_state_text(const LoadState& state);

}  // namespace freshet
