// A point-in-time table or a bridge, as a function of the tables that it is computed from.
//
// A run of the vault, `lake check`, `lake restore` and `lake erase` all use this one definition. It needs
// only the tables' records, and not the load file.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "lake/vaults.h"
#include "loader/duckdb/connection.h"

namespace freshet::loader {

// The values of `VaultRecord::derived_as`.
inline constexpr const char* derived_as_pit = "pit";
inline constexpr const char* derived_as_bridge = "bridge";

struct DerivedTable {
  // For the input at an index, a relation with the column names of the lake.
  using RowsOfInput = std::function<std::string(std::size_t)>;

  const VaultRecord& record;
  std::vector<const VaultRecord*> inputs;  // One for each of `record.parents`.

  // All columns but the hash key and load_date.
  [[nodiscard]] std::vector<ColumnDefinition> columns() const;
  // A relation with the rows that the table must have.
  [[nodiscard]] std::string rows_sql(const RowsOfInput& rows_of) const;
  // A relation with the rows of `rows` that `others` lacks. Both have the table's columns.
  [[nodiscard]] std::string difference_sql(const std::string& rows, const std::string& others) const;
  // False if an input has landed without this table, because the load file did not have the table then.
  [[nodiscard]] bool has_landed_with_its_inputs() const;
};

// A pit's two columns for a satellite: "sat_student_hk" and "sat_student_load_date".
std::string pit_hash_key_column(const std::string& satellite);
std::string pit_load_date_column(const std::string& satellite);

// The row that a pit points to while a satellite has no version of a key. Its other columns are NULL.
std::string ghost_record_sql(const VaultRecord& satellite);

// What turns the stored rows of a derived table into the rows that it must have.
struct DerivedTableChange {
  std::string added;    // A temporary table with the table's columns.
  std::string removed;  // A temporary table with the hash key and the load_date.
  RowCounts rows;
};

// `stored` is empty if there is no table yet.
DerivedTableChange find_derived_table_change(DuckDb& duckdb, const DerivedTable& table,
                                             const std::string& wanted, const std::string& stored);

// `lake_table` is the table's name in SQL.
void apply_derived_table_change(DuckDb& duckdb, const VaultRecord& record, const std::string& lake_table,
                                const DerivedTableChange& change);

}  // namespace freshet::loader
