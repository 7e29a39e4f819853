#include "loader/vault/source_ages.h"

#include <algorithm>
#include <vector>

#include "control/table_ages.h"
#include "lake/vaults.h"
#include "text/strings.h"

namespace freshet::loader {
namespace {

// Whether rows that are read for `reader` go into `table`.
bool adds_rows_to(const Vault& vault, const VaultTable& reader, const VaultTable& table) {
  if (&reader == &table) return true;
  if (reader.has_versions()) return adds_rows_to(vault, *vault.find_parent(reader.parent), table);
  return std::ranges::any_of(reader.roles,
                             [&](const LinkHubRole& role) { return vault.find_parent(role.hub) == &table; });
}

// Whether rows that are read for `reader` go into `table`, or into a table that it is computed from.
bool counts_for(const Vault& vault, const VaultTable& reader, const VaultTable& table) {
  return adds_rows_to(vault, reader, table) ||
         std::ranges::any_of(table.inputs, [&](const std::string& input) {
           return adds_rows_to(vault, reader, *vault.find_table(input));
         });
}

}  // namespace

VaultSourceDataAges::VaultSourceDataAges(Database& database, const Vault& vault) {
  std::map<LoadName, std::vector<TableDataAge>> by_load;
  for (const VaultTable& table : vault.tables) {
    for (const VaultSource& source : table.from) {
      const auto [age, is_new_source] = ages_.try_emplace(source.text());
      if (!is_new_source) continue;
      const auto [stored, is_new_load] = by_load.try_emplace(source.load);
      if (is_new_load) stored->second = list_table_ages(database, source.load);
      const std::string lake_table =
          lower_case(find_lake_table_of_entity(database, source.load, source.entity).value_or(""));
      for (const TableDataAge& candidate : stored->second) {
        if (lower_case(candidate.table) == lake_table) age->second = candidate.data_as_of;
      }
    }
  }
}

std::optional<Instant> VaultSourceDataAges::oldest_read_by(const VaultTable& table,
                                                           const VaultPlan& plan) const {
  std::vector<std::optional<Instant>> ages;
  for (const VaultTablePlan& reader : plan.targets) {
    if (!counts_for(plan.vault, *reader.table, table)) continue;
    for (const VaultTableSource& feed : reader.feeds) ages.push_back(ages_.at(feed.source->text()));
  }
  // None of its sources has a table yet. It is as current as the knowledge that they are empty.
  if (ages.empty()) {
    for (const VaultTable& reader : plan.vault.tables) {
      if (!counts_for(plan.vault, reader, table)) continue;
      for (const VaultSource& source : reader.from) ages.push_back(ages_.at(source.text()));
    }
  }
  // Nothing, which means unknown, is less than any instant.
  return ages.empty() ? std::nullopt : *std::ranges::min_element(ages);
}

}  // namespace freshet::loader
