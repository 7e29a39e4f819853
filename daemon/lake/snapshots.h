// What maintenance needs to know of the lake's history, from its catalog.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "database/database.h"

namespace freshet {

// The newest snapshot's id and time, such as "12 1798197021.677301". After a restore, the id alone could name
// another snapshot.
std::string newest_snapshot(Database& database);

// Whether the catalog has, or has expired, a snapshot that `newest_snapshot` returned earlier. After a
// restore of the database this may be false.
bool catalog_knows_snapshot(Database& database, const std::string& snapshot);

// The snapshot that was current at `instant`, if the lake still has it. Nothing if it may be among some that
// have expired.
std::optional<std::int64_t> snapshot_at(Database& database, Instant instant);

// Nothing if the lake does not have that snapshot.
std::optional<Instant> time_of_snapshot(Database& database, std::int64_t snapshot);

// The earlier of two times: `kept` ago, and the start of the oldest running run other than `own`.
Instant retention_cutoff(Database& database, Duration kept, RunId own);

// All snapshots before the one that was current at `cutoff`.
std::vector<std::int64_t> expirable_snapshots(Database& database, Instant cutoff);

// When the oldest of the running runs that read other loads' tables started: vaults, dbt and commands that
// write to the lake.
std::optional<Instant> start_of_oldest_reading_run(Database& database);

bool has_inlined_rows(Database& database);

// A table that has files worth rewriting.
struct CompactionCandidate {
  std::string schema;
  std::string table;
  std::optional<LoadName> load;  // Nothing if freshet does not know what writes it.
  std::int64_t small_files = 0;  // Counts only those that can be merged with another in their partition.
  std::int64_t files_with_many_deletes = 0;
};
std::vector<CompactionCandidate> find_compaction_candidates(Database& database, std::int64_t small_bytes,
                                                            double deleted_share);

// The names, without their folders, of every file that is in a snapshot or is due to be deleted.
std::vector<std::string> file_names_in_catalog(Database& database);

}  // namespace freshet
