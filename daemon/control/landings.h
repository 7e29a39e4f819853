// Each entity's watermark, and the record of its landings.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "control/locks.h"
#include "planner/landing_record.h"

namespace freshet {

struct EntityState {
  std::string watermark;
  std::string fingerprint;
  bool landed_in_earlier_try = false;
};

// By entity. `run` is the one that is about to land them, if one is.
std::map<std::string, EntityState> read_entity_states(Database& database, const LoadName& load,
                                                      std::optional<RunId> run);

// For each column that a table has gained, in lower case: the run that added it.
std::map<std::string, RunId> read_added_columns(Database& database, const std::string& lake_table);

struct SchemaChange {
  std::string column;
  std::string before;  // Empty for a new column.
  std::string after;
};

enum class LandingId : std::int64_t {};

struct StagedLanding {
  const Entity& entity;
  RowCounts rows;
  std::string watermark_before;
  std::string watermark_after;
  std::string fingerprint;
  std::vector<SchemaChange> schema_changes;
};

// Nothing of it counts until a commit to the lake names it, or `land_unchanged` does.
LandingId stage_landing(Database& database, RunKey run, const StagedLanding& landing);
void land_unchanged(Database& database, LandingId landing);

// What a commit to the lake must carry as its extra_info. `step` is "schema" or "rows".
std::string commit_note(RunId run, LandingId landing, const std::string& step);

void record_kept(Database& database, RunKey run, const Entity& entity);
// Unless it has landed after all. From then on, a commit that is still on its way is refused.
void record_failure(Database& database, RunKey run, const Entity& entity, const std::string& problem);
void mark_partial(Database& database, RunKey run);

struct LandingFilter {
  std::vector<RunId> runs;
  std::string lake_table;  // Only those that changed it.
  bool latest = false;     // Each entity's last that landed.
};

// Oldest first.
std::vector<LandingRecord> list_landings(Database& database, const LandingFilter& filter);

}  // namespace freshet
