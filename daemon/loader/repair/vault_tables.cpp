#include "loader/repair/vault_tables.h"

#include <fmt/core.h>

#include <algorithm>

#include "text/strings.h"

namespace freshet::loader {

std::vector<StoredVaultTable> find_vault_tables(LoadContext& context, const LoadName& vault) {
  std::vector<StoredVaultTable> tables;
  for (const BuiltVaultTable& built : list_vault_tables(context.control.get())) {
    if (built.load != vault) continue;
    const std::string& name = built.record.lake_table;
    auto table = context.find_table(name.substr(0, name.size() - built.entity.size() - 1), built.entity);
    if (!table) continue;
    table->column_comments = read_column_comments(context.control.get(), *table);
    tables.push_back({built, std::move(*table)});
  }
  return tables;
}

const StoredVaultTable& find_parent_among(const std::vector<StoredVaultTable>& tables,
                                          const StoredVaultTable& table, std::size_t index) {
  const std::string& name = table.record.parents.at(index);
  const auto found = std::ranges::find(tables, lower_case(name), [](const StoredVaultTable& one) {
    return lower_case(one.record.lake_table);
  });
  if (found == tables.end())
    throw std::runtime_error{
        fmt::format("{0} refers to {1}, which the vault no longer has; run `freshet lake drop {0}` first",
                    table.record.lake_table, name)};
  return *found;
}

DerivedTable derived_table_among(const std::vector<StoredVaultTable>& tables, const StoredVaultTable& table) {
  DerivedTable derived{table.record};
  for (std::size_t index = 0; index < table.record.parents.size(); ++index)
    derived.inputs.push_back(&find_parent_among(tables, table, index).record);
  return derived;
}

}  // namespace freshet::loader
