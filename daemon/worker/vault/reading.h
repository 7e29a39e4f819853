// Takes each landing that a vault has not seen, in order, so that its history does not depend on how often it
// runs.
#pragma once

#include "worker/vault/blueprint.h"

namespace freshet::worker {

// Fills each table's `fresh` and `rows`, and moves its feeds on. If it `is_lenient`, it passes over landings
// that have expired, and leaves out the rows that it would refuse.
void read_landings(Duck& duck, Blueprint& blueprint, const LoadName& load, bool is_lenient);

}  // namespace freshet::worker
