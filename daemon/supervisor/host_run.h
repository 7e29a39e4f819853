// Does the work of a job on this host: a command, the loader or dbt. A job that writes to the lake gets
// access first.
#pragma once

#include "supervisor/supervisor.h"

namespace freshet {

Outcome run_on_this_host(const RunContext& context);

}  // namespace freshet
