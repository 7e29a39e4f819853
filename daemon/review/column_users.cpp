#include "review/column_users.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "text/strings.h"

namespace freshet {
namespace {

bool has_word(const std::string& text, const std::string& word) {
  const std::string lowered = lower_case(text);
  const std::string wanted = lower_case(word);
  const auto continues_a_word = [&lowered](std::size_t at) {
    return at < lowered.size() &&
           (std::isalnum(static_cast<unsigned char>(lowered[at])) != 0 || lowered[at] == '_');
  };
  for (std::size_t at = lowered.find(wanted); at != std::string::npos; at = lowered.find(wanted, at + 1)) {
    if ((at == 0 || !continues_a_word(at - 1)) && !continues_a_word(at + wanted.size())) return true;
  }
  return false;
}

bool vault_table_uses(const VaultTable& table, const RemovedColumn& column) {
  return std::ranges::any_of(table.from, [&](const VaultSource& source) {
    if (source.load != column.load || source.entity != column.entity.name) return false;
    return contains_ignoring_case(source.key, column.name) ||
           (table.kind == VaultTable::Kind::satellite &&
            (!table.columns || contains_ignoring_case(table.listed_columns(), column.name)));
  });
}

bool check_uses(const Check& check, const Load& load, const Entity& checked, const RemovedColumn& column) {
  if (const auto* references = check.as<check::References>())
    return references->load == column.load && references->entity == column.entity.name &&
           lower_case(references->key) == lower_case(column.name);
  const std::string sql = check.query();
  if (load.lake_load() == nullptr || !has_word(sql, column.name)) return false;
  return &checked == &column.entity ||
         (has_word(sql, column.entity.name) &&
          (load.name == column.load || has_word(sql, column.entity.lake_schema)));
}

void add_checks(const Load& load, const RemovedColumn& column, std::vector<std::string>& users) {
  for (const Entity& checked : load.checked_tables()) {
    for (const Check& check : checked.checks) {
      if (check_uses(check, load, checked, column))
        users.push_back(fmt::format("the check `{}` of {}", check.name, checked.lake_table()));
    }
  }
}

void add_scripts(const Load& load, const RemovedColumn& column, const ScriptsBeforeAndAfter& scripts,
                 std::vector<std::string>& users) {
  const auto uses_it = [&column](const std::string& text) {
    return has_word(text, column.entity.name) && has_word(text, column.name);
  };
  if (const auto project = dbt_project_path_of(load)) {
    for (const auto& [path, text] : scripts.after) {
      if (path.starts_with(*project) && path.ends_with(".sql") && uses_it(text))
        users.push_back(fmt::format("{} of {}", path, load.name.text()));
    }
  }
  if (load.command() == nullptr) return;
  if (uses_it(join(load.command()->arguments, " "))) users.push_back("the command of " + load.name.text());
  for (const std::string& path : script_paths_of(load)) {
    if (const auto script = scripts.after.find(path);
        script != scripts.after.end() && uses_it(script->second))
      users.push_back(fmt::format("{} of {}", path, load.name.text()));
  }
}

}  // namespace

std::vector<std::string> find_column_dependents(const RemovedColumn& column, const Config& config,
                                                const ScriptsBeforeAndAfter& scripts) {
  std::vector<std::string> users;
  for (const auto& [name, load] : config.loads) {
    add_checks(load, column, users);
    add_scripts(load, column, scripts, users);
    if (load.vault() == nullptr || column.is_renamed) continue;
    for (const VaultTable& table : load.vault()->tables) {
      if (vault_table_uses(table, column)) users.push_back(load.vault()->lake_table(table));
    }
  }
  return users;
}

}  // namespace freshet
