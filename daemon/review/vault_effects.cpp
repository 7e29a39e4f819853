#include "review/vault_effects.h"

#include <fmt/core.h>

#include <algorithm>

#include "config/model/table_writers.h"
#include "config/model/vault_identity.h"
#include "review/diff.h"
#include "text/strings.h"

namespace freshet {
namespace {

// A table of a vault in one version of the config.
struct VaultTableVersion {
  const Config& config;
  const Load& load;
  const VaultTable& table;

  [[nodiscard]] std::string lake_table() const { return load.vault()->lake_table(table); }
  [[nodiscard]] const Entity* entity_of(const VaultSource& source) const {
    return find_entity(config, source.load, source.entity);
  }
  // Empty unless it is a satellite.
  [[nodiscard]] std::string source_table() const {
    const Entity* entity = table.has_versions() ? entity_of(table.from.front()) : nullptr;
    return entity != nullptr ? entity->lake_table() : "";
  }
  [[nodiscard]] VaultTableIdentity identity() const {
    return vault_table_identity(*load.vault(), table, source_table());
  }
};

// By the name in the lake, in lower case. That is also how a run finds what is stored.
std::map<std::string, VaultTableVersion> vault_tables_of(const Config& config) {
  std::map<std::string, VaultTableVersion> tables;
  for (const auto& [name, load] : config.loads) {
    if (load.vault() == nullptr) continue;
    for (const VaultTable& table : load.vault()->tables)
      tables.emplace(lower_case(load.vault()->lake_table(table)), VaultTableVersion{config, load, table});
  }
  return tables;
}

Effect refusal(const VaultTableVersion& now, const std::string& text) {
  const std::string path = "vault." + now.table.table_name();
  return {Effect::Kind::vault_refuses,
          now.load.name,
          text,
          now.load.name,
          {"vault.hash", path + ".key", path + ".key_type", path + ".dependent_keys", path + ".multi_active",
           path + ".effectivity.driving_key", path + ".satellites", path + ".links", path, "vault"}};
}

void blame_entity(Effect& effect, const VaultSource& source, const std::string& key) {
  effect.changed_load = source.load;
  effect.settings = {fmt::format("entities.{}.{}", source.entity, key), "entities." + source.entity};
}

// Whether these are refused depends on the keys that are stored, and on the source's types.
void find_changed_key_types(const VaultTableVersion& old, const VaultTableVersion& now, Effects& effects) {
  const std::string may_refuse =
      fmt::format("the vault refuses {} if a key gets another text", now.lake_table());
  if (old.table.key_types != now.table.key_types && !now.table.key_types.empty())
    effects.push_back(refusal(now, may_refuse + " with the new key_type"));
  for (const VaultSource& source : now.table.from) {
    const Entity* before = old.entity_of(source);
    const Entity* after = now.entity_of(source);
    if (before == nullptr || after == nullptr) continue;
    for (const std::string& column : source.key) {
      const std::string& type = after->options_of(column).type;
      if (type.empty() || type == before->options_of(column).type) continue;
      effects.push_back(
          refusal(now, fmt::format("{} when {} of {} becomes {}", may_refuse, column, source.text(), type)));
      blame_entity(effects.back(), source, "columns");
    }
  }
}

void compare_vault_table(const VaultTableVersion& old, const VaultTableVersion& now, Effects& effects) {
  const std::string why = why_vault_table_is_incompatible(old.identity(), now.identity());
  if (why.empty()) return find_changed_key_types(old, now, effects);
  effects.push_back(refusal(now, fmt::format("the vault refuses {}, because {}", now.lake_table(), why)));
  if (now.table.has_versions() && old.table.has_versions() &&
      old.table.from.front().text() == now.table.from.front().text() &&
      lower_case(old.source_table()) != lower_case(now.source_table()))
    blame_entity(effects.back(), now.table.from.front(), "into");
}

void find_moved_vaults(const Config& before, const Config& after, Effects& effects) {
  const LoadRenames renames = load_renames_between(before, after);
  for (const auto& [name, old] : before.loads) {
    const Load* load = after.find(renames.contains(name) ? renames.at(name) : name);
    if (old.vault() == nullptr || load == nullptr || load->vault() == nullptr) continue;
    if (lower_case(old.vault()->schema) == lower_case(load->vault()->schema)) continue;
    effects.push_back(
        {Effect::Kind::moves_table,
         load->name,
         fmt::format("the vault is built anew in {}, from the snapshots that the lake still has; "
                     "its history in {} is not moved",
                     load->vault()->schema, old.vault()->schema),
         load->name,
         {"vault.into"}});
  }
}

}  // namespace

void find_vault_effects(const Config& before, const Config& after, Effects& effects) {
  const auto stored = vault_tables_of(before);
  for (const auto& [name, now] : vault_tables_of(after)) {
    if (const auto old = stored.find(name); old != stored.end())
      compare_vault_table(old->second, now, effects);
  }
  find_moved_vaults(before, after, effects);
}

}  // namespace freshet
