// A vault's tables in SQL: what they hold, what a run adds to them, and the statements that define them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "loader/context/load_context.h"
#include "loader/duckdb/connection.h"
#include "loader/vault/vault_plan.h"

namespace freshet::loader {

// Creates the table's `added_rows_table`, with hk, hd, load_date, record_source, c0, c1, and so on. For a hub
// or a link it holds every key that the run sees, and also has `spelling` and `is_new`.
void create_added_rows_table(DuckDb& duckdb, const VaultTablePlan& target);

// The rows in the lake, with those same aliases. No rows if there is no table yet.
std::string stored_vault_rows_sql(const VaultTablePlan& target);

// The stored rows, and those of `added_rows()`. A key of a hub or a link may be in both.
std::string all_vault_rows_sql(const VaultTablePlan& target);

// The rows that the run adds, with the column names of the lake.
std::string new_vault_rows_sql(const VaultTablePlan& target);

// The statement that writes the table again. Empty unless a column must be widened.
std::optional<std::string> widen_vault_table_sql(const VaultTablePlan& target);

// Returns no statement if the table is up to date.
std::vector<std::string> vault_table_ddl_statements(LoadContext& context, const VaultTablePlan& target);

}  // namespace freshet::loader
