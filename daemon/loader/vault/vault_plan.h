// Matches a vault's load file with what the lake holds: which columns each table has, and how far it has
// read.
//
// A change that the stored vault cannot follow is refused here, before any row is read.
#pragma once

#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "loader/context/load_context.h"
#include "loader/duckdb/column_aliases.h"
#include "loader/duckdb/connection.h"
#include "loader/ducklake/lake_table.h"
#include "loader/reporting/errors.h"
#include "loader/vault/derived_table.h"
#include "loader/vault/hashing.h"
#include "loader/vault/staged_table.h"

namespace freshet::loader {

inline constexpr const char* load_date_column = "load_date";
inline constexpr const char* record_source_column = "record_source";

// One entry of a vault table's `from:`.
struct VaultTableSource {
  const VaultSource* source = nullptr;
  const VaultStagingTable* staged = nullptr;
  ColumnIndexes key;
  VaultSourceRecord record;
  BusinessKeyParts key_parts;  // The business key, as SQL over the source's columns.
  // For each part of the key, the key_type of its hub. Empty if the hub has none.
  std::vector<std::string> key_types;
  std::vector<const char*> key_owners;  // For each part of the key, "hub", or "link" for a dependent key.
};

// A column from which one part of a hub's key is read.
struct KeyColumn {
  std::size_t part = 0;
  std::string name;  // "Academic_Campus.users.student_no"
  std::string type;
};

// One table of the vault, and what this run adds to it.
struct VaultTablePlan {
  const VaultTable* table = nullptr;
  std::vector<VaultTableSource> feeds;
  // For a link, the hub of each role. For a satellite, its hub or link. For a pit or a bridge, its inputs.
  std::vector<VaultTablePlan*> parents;

  // All columns but the hash key, the hashdiff, load_date and record_source. Their aliases are c0, c1, and so
  // on. A link's dependent keys come before the hash keys of its hubs.
  std::vector<ColumnDefinition> columns;
  std::vector<LakeComment> comments;   // One for each of `columns`.
  ColumnIndexes satellite_columns;     // Indexes into the source's columns.
  ColumnIndexes multi_active_columns;  // Likewise.
  std::vector<KeyColumn> key_columns;  // For a hub's key, or a link's dependent keys.

  std::optional<LakeTable> stored;
  VaultRecord record;

  bool has_source = false;
  std::string added_rows_table;  // The temporary table that holds what this run adds.
  // The first rows of a new table are not copied into `added_rows_table`, unless more rows follow. This is a
  // query for them, over a snapshot of the source.
  std::string streamed_rows;
  bool is_empty = false;  // It is new, and this run has not read anything for it yet.

  // For a pit or a bridge.
  bool follows_its_inputs = false;  // Its stored rows are those that its inputs' stored rows give.
  DerivedTableChange change;

  RowCounts rows;
  std::optional<Instant> data_as_of;

  [[nodiscard]] std::string name() const { return table->table_name(); }
  [[nodiscard]] std::string hashdiff() const { return "hd_" + table->name; }
  // A relation with the columns of `added_rows_table`, and all that this run adds.
  [[nodiscard]] const std::string& added_rows() const {
    return streamed_rows.empty() ? added_rows_table : streamed_rows;
  }
  // "hub" or "link"
  [[nodiscard]] const char* noun() const { return table->kind == VaultTable::Kind::hub ? "hub" : "link"; }
  [[nodiscard]] DerivedTable derived_table() const;
  // How many columns of a source make the table's key.
  [[nodiscard]] std::size_t key_column_count() const;
};

// An error that belongs to one table of the vault.
class VaultTableError : public PermanentError {
 public:
  VaultTableError(const VaultTable& table, const PermanentError& failure)
      : PermanentError{failure}, table_{&table} {}
  [[nodiscard]] const VaultTable& table() const { return *table_; }

 private:
  const VaultTable* table_;
};

template <typename Step>
void prefix_errors_with_table_name(const VaultTablePlan& target, Step step) {
  try {
    step();
  } catch (const VaultTableError&) {
    throw;
  } catch (const PermanentError& failure) {
    throw VaultTableError{*target.table, failure};
  }
}

struct VaultPlan {
  explicit VaultPlan(LoadContext& context);

  const Vault& vault;
  std::map<std::string, VaultStagingTable> staged;  // By "schema.table" in lower case.
  std::list<VaultTablePlan> targets;                // Parents come first. Only the tables that have a source.
  std::vector<VaultSourceLanding> landings;         // Those that at least one feed has not seen.
};

}  // namespace freshet::loader
