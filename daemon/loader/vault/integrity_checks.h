// The integrity rules of a vault. They are checked on each run's new rows before the commit, and on the whole
// vault by `freshet lake check`.
#pragma once

#include <string>
#include <vector>

#include "lake/vaults.h"
#include "loader/duckdb/connection.h"
#include "loader/vault/derived_table.h"

namespace freshet::loader {

// Of an effectivity satellite.
inline constexpr const char* is_active_column = "is_active";

// `rows` is a relation with the table's own column names. `parent_keys` has a query for the hash keys of each
// parent, in order. Returns a message for each rule that is broken.
std::vector<std::string> find_vault_integrity_violations(DuckDb& duckdb, const VaultRecord& table,
                                                         const std::string& rows,
                                                         const std::vector<std::string>& parent_keys);

// Compares the `rows` of a pit or a bridge with the rows that its inputs give.
std::vector<std::string> find_derived_table_violations(DuckDb& duckdb, const DerivedTable& table,
                                                       const std::string& rows,
                                                       const DerivedTable::RowsOfInput& rows_of);

}  // namespace freshet::loader
