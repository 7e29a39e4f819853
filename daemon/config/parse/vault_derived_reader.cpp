#include "config/parse/vault_derived_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "config/keys/scalars.h"
#include "text/messages.h"
#include "text/spelling.h"
#include "text/strings.h"

namespace freshet {
namespace {

constexpr std::size_t most_pit_satellites = 100;
constexpr std::size_t most_bridge_links = 16;

// The table with the name `prefix` and `entry`. Null after an error.
const VaultTable* find_listed_table(const Value& entry, const std::string& prefix, const char* noun,
                                    const Vault& vault, const VaultTable& reader) {
  const auto name = read_identifier(entry);
  if (!name) return nullptr;
  if (std::ranges::count(reader.inputs, prefix + *name) > 0) {
    entry.error(quote(*name) + " is listed twice", "remove one of the two");
    return nullptr;
  }
  if (const VaultTable* found = vault.find_table(prefix + *name)) return found;
  std::vector<std::string> known;
  for (const VaultTable& table : vault.tables) {
    if (table.table_name().starts_with(prefix)) known.push_back(table.table_name().substr(prefix.size()));
  }
  const auto nearest = nearest_spelling(*name, known);
  entry.error(fmt::format("the vault has no {} {}", noun, quote(*name)),
              nearest ? "did you mean " + *nearest + "?"
                      : fmt::format("name a {} of this vault, without {}", noun, prefix));
  return nullptr;
}

// By a column's name in lower case and without hk_, the hub or link whose hash keys it holds.
using HashKeyColumns = std::map<std::string, std::string>;

void add_columns_of_link(const Value& entry, const VaultTable& link, const VaultTable& bridge,
                         HashKeyColumns& columns) {
  std::vector<LinkHubRole> own = link.roles;
  own.push_back({link.name, link.name});
  bool is_joined = bridge.inputs.empty();
  for (const auto& [name, holds] : own) {
    const auto [known, is_new] = columns.emplace(lower_case(name), holds);
    is_joined = is_joined || !is_new;
    if (known->second != holds)
      entry.error(fmt::format("{} would have the column hk_{} for both {} and {}", bridge.table_name(), name,
                              known->second, holds),
                  "rename a role, or the bridge");
  }
  if (!is_joined)
    entry.error(fmt::format("the link {} shares no hub with the links before it", quote(link.name)),
                "list the links along a path; two links join where their hubs: have the same name");
}

}  // namespace

void read_pit_satellites(const Value& satellites, const Vault& vault, const VaultTable& parent,
                         VaultTable& pit) {
  pit.inputs = {parent.table_name()};
  const std::vector<Value> entries = satellites.one_or_list(most_pit_satellites);
  if (entries.empty()) satellites.error("satellites names no satellite", "name one");
  for (const Value& entry : entries) {
    const VaultTable* satellite = find_listed_table(entry, "sat_", "satellite", vault, pit);
    if (satellite == nullptr) continue;
    if (satellite->parent != parent.name)
      entry.error(fmt::format("{} describes {}, and not {}", satellite->table_name(),
                              quote(satellite->parent), quote(parent.name)),
                  "list only the satellites of the parent");
    pit.inputs.push_back(satellite->table_name());
  }
}

void read_bridge_links(const Value& links, const Vault& vault, VaultTable& bridge) {
  const std::vector<Value> entries = links.one_or_list(most_bridge_links);
  if (entries.size() < 2)
    links.error(fmt::format("a bridge joins from 2 to {} links", most_bridge_links),
                "for one link, query the link itself");
  HashKeyColumns columns{{lower_case(bridge.name), bridge.table_name()}};
  for (const Value& entry : entries) {
    const VaultTable* link = find_listed_table(entry, "link_", "link", vault, bridge);
    // Without this link, the path could seem broken at a later one.
    if (link == nullptr) return;
    add_columns_of_link(entry, *link, bridge, columns);
    bridge.inputs.push_back(link->table_name());
  }
}

}  // namespace freshet
