// A step of a run that needs the control database.
#pragma once

#include <functional>

#include "supervisor/supervisor.h"

namespace freshet {

// Connects and calls `work`. After a lost connection it starts again, for as long as the lease lasts, like a
// renewal. Throws DatabaseError.
void use_database_within_lease(const RunContext& context, const std::function<void(Database&)>& work);

}  // namespace freshet
