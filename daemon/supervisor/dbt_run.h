// One run of a dbt load: start dbt, read its artifacts, and record its models.
#pragma once

#include "lake/attachment.h"
#include "supervisor/prepare_command.h"
#include "supervisor/supervisor.h"

namespace freshet {

// dbt gets `variables` besides those of the load file. `lake` is null unless the load writes to the lake.
// Throws if the state folder or the control database fails.
Outcome run_dbt(const RunContext& context, ResolvedVariables variables, const WriterAttachment* lake);

}  // namespace freshet
