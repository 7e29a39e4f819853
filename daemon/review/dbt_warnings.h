// Warnings about the projects of dbt loads.
#pragma once

#include "config/config_files.h"
#include "config/model/config.h"

namespace freshet {

// One for each lake load or vault whose tables a project reads, and that is not upstream of the dbt load.
Diagnostics find_missing_dbt_upstreams(const ConfigFiles& files, const Config& config);

}  // namespace freshet
