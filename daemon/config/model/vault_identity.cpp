#include "config/model/vault_identity.h"

#include <fmt/format.h>

#include <algorithm>

#include "text/strings.h"

namespace freshet {
namespace {

// Empty for an empty list, so that a table without the feature keeps the description that is stored.
std::string clause(const char* words, const std::vector<std::string>& names) {
  return names.empty() ? "" : fmt::format("; {} {}", words, join(names));
}

std::string key_description(const Vault& vault, const VaultTable& table, const std::string& source_table) {
  if (table.is_derived()) {
    std::vector<std::string> inputs = table.inputs;
    // Only a bridge's hash keys depend on the order.
    if (table.kind == VaultTable::Kind::pit) std::ranges::sort(inputs, {}, lower_case);
    return join(inputs);
  }
  if (table.has_versions())
    return fmt::format("{} of {} for {}{}{}", join(table.from.front().key), source_table,
                       vault.find_parent(table.parent)->table_name(),
                       clause("multi-active by", table.multi_active), clause("driven by", table.driving_key));
  const char* letter_case = table.case_sensitive.value_or(false) ? "; case-sensitive" : "";
  if (table.kind == VaultTable::Kind::hub) return join(table.key) + letter_case;
  std::vector<std::string> roles;
  for (const auto& [name, hub] : table.roles)
    roles.push_back(name == hub ? hub : fmt::format("{} as {}", hub, name));
  return join(roles) + clause("dependent keys", table.key) + letter_case;
}

}  // namespace

VaultTableIdentity vault_table_identity(const Vault& vault, const VaultTable& table,
                                        const std::string& source_table) {
  return {vault.hash, lower_case(key_description(vault, table, source_table))};
}

std::string why_vault_table_is_incompatible(const VaultTableIdentity& stored, const VaultTableIdentity& now) {
  constexpr const char* remedy =
      "what is stored cannot change; undo the edit, or give the table another name or the vault another "
      "into:";
  if (stored.hash != now.hash)
    return fmt::format("its hash is {} now, and was {}: {}", now.hash, stored.hash, remedy);
  if (stored.key != now.key)
    return fmt::format("its key is ({}) now, and was ({}): {}", now.key, stored.key, remedy);
  return "";
}

}  // namespace freshet
