#include "loader/trial/private_columns.h"

#include <algorithm>

#include "lake/comment.h"
#include "lake/vaults.h"
#include "loader/landing/schema_policy.h"
#include "text/strings.h"

namespace freshet::loader {

std::set<std::string> private_columns_of_live_table(LoadContext& context, const LakeTable& table) {
  Entity as_landed{.tags = parse_lake_comment(table.comment).tags};
  for (const auto& [name, text] : read_column_comments(context.control.get(), table)) {
    const LakeComment comment = parse_lake_comment(text);
    as_landed.columns[name] = {.tags = comment.tags, .mask = comment.mask};
  }
  std::vector<ColumnMapping> columns;
  for (const ColumnDefinition& column : table.columns) {
    if (!is_metadata_column(column.name)) columns.push_back({.name = lower_case(column.name)});
  }
  return find_private_columns(as_landed, columns);
}

bool vault_reads_private_columns(LoadContext& context, const Vault& vault, bool any_column) {
  std::map<std::string, std::set<std::string>> private_columns;  // By the text of a from:.
  for (const VaultTable& table : vault.tables) {
    for (const VaultSource& source : table.from) {
      const auto [columns, is_new] = private_columns.try_emplace(source.text());
      if (const auto stored = is_new ? context.find_landed_table(source.load, source.entity) : std::nullopt)
        columns->second = private_columns_of_live_table(context, *stored);
      const auto is_read = [&](const std::string& name) {
        return any_column || contains_ignoring_case(source.key, name) ||
               contains_ignoring_case(table.multi_active, name);
      };
      if (std::ranges::any_of(columns->second, is_read)) return true;
    }
  }
  return false;
}

}  // namespace freshet::loader
