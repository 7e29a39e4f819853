// A vault's tables as the lake has them, found without the vault's load file.
#pragma once

#include <vector>

#include "lake/vaults.h"
#include "loader/context/load_context.h"
#include "loader/vault/derived_table.h"

namespace freshet::loader {

struct StoredVaultTable : BuiltVaultTable {
  LakeTable table;

  [[nodiscard]] std::string sql_name() const { return lake_table_name(table.schema, table.name); }
};

// It leaves out the tables that have been dropped.
std::vector<StoredVaultTable> find_vault_tables(LoadContext& context, const LoadName& vault);

// The table at `index` of the record's parents. Throws if it has been dropped.
const StoredVaultTable& find_parent_among(const std::vector<StoredVaultTable>& tables,
                                          const StoredVaultTable& table, std::size_t index);

// The definition of a pit or a bridge. Throws if one of its inputs has been dropped.
DerivedTable derived_table_among(const std::vector<StoredVaultTable>& tables, const StoredVaultTable& table);

}  // namespace freshet::loader
