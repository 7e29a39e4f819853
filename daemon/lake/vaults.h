// What a raw vault remembers of its tables, and the landings that it has yet to read.
#pragma once

#include "config/model/config.h"
#include "lake/landings.h"

namespace freshet {

// One source of one table of a vault.
struct VaultSourceRecord {
  std::string source;  // schema.table
  std::vector<std::string> key;
  std::int64_t seen_snapshot = 0;
  RunId seen_run{};
};

// docs/control-schema.sql describes each member, under vault_tables.
struct VaultRecord {
  std::string lake_table;
  std::string hash;
  std::string key;
  std::string hash_key;
  bool has_versions = false;
  std::vector<std::string> parents;
  std::vector<std::string> parent_keys;
  std::string layout;
  bool reshaped = false;
  std::vector<VaultSourceRecord> feeds;
  std::string derived_as;
  std::vector<std::string> multi_active;
  std::vector<std::string> driving_keys;
  RunId run{};  // The run whose landing has this record.

  [[nodiscard]] bool is_derived() const { return !derived_as.empty(); }
};

// The records of those `lake_tables` that any vault has built, by name in lower case. With `last_run`, as
// they were after that run.
using VaultRecords = std::map<std::string, VaultRecord>;
VaultRecords read_vault_records(Database& database, const std::vector<std::string>& lake_tables,
                                std::optional<RunId> last_run = std::nullopt);

struct BuiltVaultTable {
  LoadName load;
  std::string entity;
  VaultRecord record;
  bool is_in_use = false;  // Its vault is in the active config, and has built the table in its last run.
};

// Every table that any vault has built.
std::vector<BuiltVaultTable> list_vault_tables(Database& database);

// The record takes effect when that landing does.
void stage_vault_record(Database& database, LandingId landing, const VaultRecord& record);

void register_vault(Database& database, const LoadName& load);
// Whether the load has ever run as a vault.
bool has_ever_built_a_vault(Database& database, const LoadName& load);
// The newest snapshot at the time when the vault was reset. 0 if the vault has landed since, or was never
// reset.
std::int64_t snapshot_at_vault_reset(Database& database, const LoadName& load);

// Nothing if it has never landed.
std::optional<std::string> find_lake_table_of_entity(Database& database, const LoadName& load,
                                                     const std::string& entity);

struct VaultSourceLanding {
  std::string lake_table;  // In lower case.
  RunId run{};
  std::int64_t snapshot = 0;
  // The landing's own snapshot, or a later one with the same rows. Nothing if all of those have expired.
  std::optional<std::int64_t> readable_at;
  std::optional<std::int64_t> previous_readable_at;  // The same for the previous landing.
  bool is_latest = false;
  RowCounts rows;
  LandingProvenance provenance;
  std::vector<std::string> previously_missing_columns;  // Missing from the source at the previous landing.
};

// For each table, the landings that changed it after the given snapshot, in commit order. It leaves
// out the landings that a restore has undone.
std::vector<VaultSourceLanding> list_landings_after(Database& database,
                                                    const std::map<std::string, std::int64_t>& snapshots);

struct SnapshotNeededByVault {
  LoadName load;
  std::int64_t snapshot = 0;
};

// The oldest snapshot that a vault still has to read or compare with. Vaults that are not in the active
// config do not count.
std::optional<SnapshotNeededByVault> oldest_snapshot_held_by_vaults(Database& database);

// The same for sources that a vault of `config` has never read, for example because it has never succeeded.
std::optional<SnapshotNeededByVault> oldest_snapshot_of_unread_sources(Database& database,
                                                                       const Config& config);

// The active config; or, where loads have only been run by hand, the one in `folder`. Nothing if that is
// invalid.
std::optional<Config> active_or_local_config(Database& database, const std::filesystem::path& folder);

}  // namespace freshet
