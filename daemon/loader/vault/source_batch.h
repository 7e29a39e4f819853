// What one landing of a source adds to a vault. The rows are collected in each table's `added_rows_table`,
// and the lake is only read.
//
// In the SQL, hk is a hash key and hd is a hashdiff.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "loader/duckdb/connection.h"
#include "loader/vault/hashing.h"
#include "loader/vault/vault_plan.h"

namespace freshet::loader {

// The rows that one feed reads from one landing.
struct VaultSourceBatch {
  DuckDb& duckdb;
  const std::string& hash;
  const VaultTableSource& feed;
  const VaultSourceLanding& landing;
  bool skips_bad_rows = false;           // After a reset, it skips the rows that it would otherwise refuse.
  bool follows_skipped_landing = false;  // The landing before this one was skipped.
  // Skipped landings whose rows are still in the table, and lack a column.
  std::vector<RunId> runs_missing_a_column;
  bool has_duplicate_keys = true;  // If false, there is nothing to group or to sort.

  // A relation with the rows that have a business key. It has hk, hd, _load_id, _loaded_at, version and the
  // source's columns.
  std::string rows;
  // Whether `rows` is a query over the source's snapshot, and not a temporary table. Then no key is in it
  // twice.
  bool is_streamed = false;

  std::int64_t skipped_rows = 0;

  // As SQL over the source's columns.
  [[nodiscard]] const BusinessKeyParts& key() const { return feed.key_parts; }
  [[nodiscard]] std::string hashdiff(const VaultTablePlan& target,
                                     const std::vector<std::string>& without = {}) const;
};

// Sets `rows` and `has_duplicate_keys`. Rows with no business key are counted as rejected.
RowCounts read_vault_source_batch(VaultSourceBatch& batch, const VaultTablePlan& target);

// Makes the rows of a streamed batch the first rows of an empty table. `values` is SQL for each of the
// table's `columns`, and `more_columns` selects the rest of its `added_rows_table`.
void stream_first_rows(VaultTablePlan& target, const std::vector<std::string>& values,
                       const std::string& more_columns, const VaultSourceBatch& batch);

// Moves a table's streamed rows into its `added_rows_table`. Call it before inserting there.
void store_streamed_rows(DuckDb& duckdb, VaultTablePlan& target);

// Adds the batch's keys to a hub, or to a link and its hubs.
void add_business_keys(VaultSourceBatch& batch, VaultTablePlan& parent);

// Adds the batch's changed rows to a satellite.
void add_satellite_versions(VaultSourceBatch& batch, VaultTablePlan& target);

// The satellite's columns that the batch's source has, as SQL over the satellite's rows.
std::vector<HashdiffColumn> comparable_columns(const VaultSourceBatch& batch, const VaultTablePlan& target);

// Selects the satellite's columns from the source's rows `fresh`, with a comma after each.
std::string satellite_values_sql(const VaultTablePlan& target);

// Adds all rows of each key whose set of rows has changed to a multi-active satellite.
void add_multi_active_versions(VaultSourceBatch& batch, const VaultTablePlan& target);

// Closes and opens the rows of a link, for each driving key whose active row has changed.
void add_effectivity_rows(VaultSourceBatch& batch, const VaultTablePlan& target);

// Adds the keys that have appeared, were deleted or have come back to a status satellite.
void add_status_satellite_rows(const VaultSourceBatch& batch, VaultTablePlan& target);

}  // namespace freshet::loader
