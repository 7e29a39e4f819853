// Takes each landing that a vault has not seen, in order, so that its history does not depend on how often it
// runs.
#pragma once

#include "worker/vault/blueprint.h"

namespace freshet::worker {

// Fills each table's `fresh` and `rows`, and moves its feeds on. With `may_pass_over`, a landing that has
// expired or is refused does not fail the run, unless it is its table's latest: what is left of it is read
// with the next.
void read_landings(Duck& duck, Blueprint& blueprint, const LoadName& load, bool may_pass_over);

}  // namespace freshet::worker
