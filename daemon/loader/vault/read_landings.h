// Reads each landing that a vault has not seen, in order. So the vault's history does not depend on how often
// it runs.
#pragma once

#include <cstdint>

#include "loader/context/load_context.h"
#include "loader/vault/vault_plan.h"

namespace freshet::loader {

// Fills each table's `added_rows_table` and `rows`, and advances its feeds. Up to the snapshot
// `reset_snapshot`, it skips the landings and the rows that it would otherwise refuse. After a reset, it also
// computes each pit and bridge anew.
void read_vault_source_landings(LoadContext& context, VaultPlan& plan, std::int64_t reset_snapshot);

}  // namespace freshet::loader
