// What `explain` shows in the same way as `runs` and `status` do.
#pragma once

#include <map>
#include <vector>

#include "cli/json_list.h"
#include "control/runs.h"
#include "monitor/freshness.h"
#include "planner/landing_record.h"
#include "planner/run.h"
#include "schedule/zone.h"

namespace freshet::cli {

JsonFields json_fields(const Assessment& load);
JsonFields json_fields(const LandingRecord& landing);

// Runs, each with what it did with its entities.
class RunList {
 public:
  RunList(Database& database, const RunFilter& filter);

  [[nodiscard]] bool empty() const { return runs_.empty(); }
  void add_to(JsonList& list) const;
  void print(const Zone& zone, Instant now) const;

 private:
  std::vector<Run> runs_;
  std::map<RunId, std::vector<LandingRecord>> landings_;  // With an entry for every run.
};

}  // namespace freshet::cli
