// Brings a point-in-time table or a bridge up to date with the rows that a run adds to its inputs.
#pragma once

#include "loader/duckdb/connection.h"
#include "loader/vault/vault_plan.h"

namespace freshet::loader {

// Sets the table's `change` and `rows`. It looks only at what the new rows affect, unless `from_scratch`.
void plan_derived_table_update(DuckDb& duckdb, VaultTablePlan& target, bool from_scratch);

}  // namespace freshet::loader
