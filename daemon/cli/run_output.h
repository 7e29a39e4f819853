// What `explain` shows in the same way as `runs` and `status` do.
#pragma once

#include <vector>

#include "cli/json_list.h"
#include "monitor/freshness.h"
#include "planner/run.h"
#include "schedule/zone.h"

namespace freshet::cli {

JsonFields json_fields(const Assessment& load);
void add_runs(JsonList& list, const std::vector<Run>& runs);
void print_runs(const std::vector<Run>& runs, const Zone& zone, Instant now);

}  // namespace freshet::cli
