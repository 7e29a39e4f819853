#include "config/model/vault.h"

#include <algorithm>

#include "text/strings.h"

namespace freshet {

std::string VaultTable::table_name() const {
  if (has_versions()) return "sat_" + name + (kind == Kind::status ? "_status" : "");
  if (is_derived()) return (kind == Kind::pit ? "pit_" : "bridge_") + name;
  return (kind == Kind::hub ? "hub_" : "link_") + name;
}

std::vector<std::string> VaultTable::table_and_view_names() const {
  if (!has_versions()) return {table_name()};
  std::vector<std::string> names{table_name(), table_name() + "_current", table_name() + "_history"};
  if (has_ghost) names.push_back(table_name() + ghost_view_suffix);
  return names;
}

std::vector<std::string> VaultTable::listed_columns() const {
  std::vector<std::string> listed = columns.value_or(std::vector<std::string>{});
  for (const std::string& column : multi_active) {
    if (!contains_ignoring_case(listed, column)) listed.push_back(column);
  }
  return listed;
}

const VaultTable* Vault::find_table(const std::string& table_name) const {
  const auto found = std::ranges::find(tables, table_name, &VaultTable::table_name);
  return found == tables.end() ? nullptr : &*found;
}

const VaultTable* Vault::find_parent(const std::string& name) const {
  const auto found = std::ranges::find_if(
      tables, [&name](const VaultTable& table) { return table.is_hub_or_link() && table.name == name; });
  return found == tables.end() ? nullptr : &*found;
}

}  // namespace freshet
