#include "config/parse/vault_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "config/keys/scalars.h"
#include "config/parse/column_type.h"
#include "config/parse/vault_derived_reader.h"
#include "config/parse/vault_keys.h"
#include "text/messages.h"
#include "text/spelling.h"
#include "text/strings.h"

namespace freshet {
namespace {

class VaultReader {
 public:
  explicit VaultReader(Vault& vault) : vault_{vault} {}

  void read(const Value& whole, Mapping& keys) {
    vault_key_table().read(keys, vault_);
    const auto hubs = keys.given("hubs");
    read_tables(hubs, Kind::hub, &VaultReader::read_hub);
    read_tables(keys.given("links"), Kind::link, &VaultReader::read_link);
    read_tables(keys.given("satellites"), Kind::satellite, &VaultReader::read_satellite);
    read_tables(keys.given("pits"), Kind::pit, &VaultReader::read_pit);
    read_tables(keys.given("bridges"), Kind::bridge, &VaultReader::read_bridge);
    if (hubs && vault_.tables.empty()) whole.error_at_key("the vault has no hub", "name one under hubs:");
    for (const Value& hub : without_a_source_) {
      if (!referred_to_.contains(hub.name()))
        hub.error_at_key(fmt::format("nothing feeds the hub {}", quote(hub.name())),
                         "add from: Domain_Source.entity");
    }
  }

 private:
  using Kind = VaultTable::Kind;
  using Names = std::vector<std::string>;
  static constexpr std::size_t most_tables = 1'000;
  static constexpr std::size_t most_sources = 100;

  void read_tables(const std::optional<Value>& section, Kind kind,
                   void (VaultReader::*read_one)(const Value&, Mapping&, VaultTable&)) {
    if (!section || section->is_null()) return;
    for (const Value& entry : section->named_entries()) {
      if (vault_.tables.size() >= most_tables)
        return entry.error_at_key(fmt::format("a vault has at most {} tables", most_tables),
                                  "split it in two");
      if (!validate_name(entry, entry.name())) continue;
      VaultTable table{.kind = kind, .name = entry.name()};
      std::optional<Value> tracking;
      entry.read_mapping([&](Mapping& keys) {
        vault_table_key_table(kind).read(keys, table);
        (this->*read_one)(entry, keys, table);
        if (!table.is_derived()) tracking = keys.given("track_deletes");
      });
      add(entry, table);
      if (tracking && read_boolean(*tracking).value_or(false)) add_status(*tracking, table);
    }
  }

  void add(const Value& where, const VaultTable& table) {
    Names names = table.table_and_view_names();
    if (table.is_hub_or_link()) names.push_back(table.hash_key());
    take_names(where, names);
    vault_.tables.push_back(table);
  }

  void take_names(const Value& where, const Names& names) {
    for (const std::string& name : names) {
      if (taken_.insert(lower_case(name)).second) continue;
      where.error_at_key(fmt::format("the vault would have {} twice", name), "rename one of the two");
      break;
    }
  }

  void add_status(const Value& where, const VaultTable& table) {
    if (table.from.size() != 1 && !table.has_versions())
      where.error_at_key(
          "track_deletes follows one source, and " + quote(table.name) + " does not have just one",
          "give it to a satellite, whose from: says which");
    add(where, {.kind = Kind::status,
                .name = table.name,
                .from = table.from,
                .parent = table.has_versions() ? table.parent : table.name});
  }

  void read_hub(const Value& whole, Mapping& keys, VaultTable& hub) {
    if (const auto value = keys.given("key_type")) hub.key_types = read_key_types(*value, hub.key);
    const auto from = keys.given("from");
    if (from) hub.from = read_sources(*from, hub.key);
    if (hub.from.empty() && (!from || from->one_or_list().empty())) without_a_source_.push_back(whole);
    usual_keys_[hub.name] = hub.key;
  }

  static Names read_key_types(const Value& value, const Names& key) {
    Names types;
    for (const Value& entry : value.one_or_list(limits::key_columns))
      types.push_back(read_column_type(entry).value_or(""));
    if (!key.empty() && types.size() != key.size())
      value.error(fmt::format("this names {}, and the key has {}", count_with_noun(types.size(), "type"),
                              count_with_noun(key.size(), "column")),
                  "name one for each column of the key, in the same order");
    return types;
  }

  void read_link(const Value& /*whole*/, Mapping& keys, VaultTable& link) {
    Names& columns = usual_keys_[link.name];
    if (const auto hubs = keys.given("hubs")) {
      const std::vector<Value> roles = hubs->named_entries();
      if (hubs->is_mapping() && (roles.size() < 2 || roles.size() > limits::key_columns))
        hubs->error_at_key(
            fmt::format("a link joins from 2 to {} hubs", limits::key_columns),
            "for one hub twice, name its roles: {mentor: {hub: student, key: mentor_id}, ...}");
      for (const Value& role : roles) read_role(role, link, columns);
    }
    check_dependent_keys(keys, link, columns);
    columns.insert(columns.end(), link.key.begin(), link.key.end());
    if (const auto from = keys.given("from")) {
      link.from = read_sources(*from, columns);
      if (from->is_list() && from->one_or_list().empty()) from->error("from names no entity", "name one");
    }
  }

  static void check_dependent_keys(const Mapping& keys, VaultTable& link, const Names& hub_columns) {
    const auto dependent_keys = keys.given("dependent_keys");
    for (const char* name : {"case_sensitive", "key_type"}) {
      if (const auto value = keys.given(name); value && !dependent_keys)
        value->error_at_key(fmt::format("on a link, {} is only for its dependent_keys", name),
                            "move it to the hub");
    }
    if (!dependent_keys) return;
    if (const auto value = keys.given("key_type")) link.key_types = read_key_types(*value, link.key);
    refuse_key_columns(*dependent_keys, link.key, hub_columns);
  }

  static void refuse_key_columns(const Value& where, const Names& columns, const Names& key) {
    for (const std::string& column : columns) {
      if (contains_ignoring_case(key, column))
        where.error(quote(column) + " is part of the key already", "take it out of " + where.name());
    }
  }

  // `student: student_id`, or `mentor: {hub: student, key: mentor_id}`.
  void read_role(const Value& value, VaultTable& link, Names& columns) {
    std::optional<Value> key = value;
    std::optional<Value> hub_name;
    if (value.is_mapping()) {
      value.read_mapping([&](Mapping& keys) {
        link_role_key_table().read(keys, link);
        hub_name = keys.given("hub");
        key = keys.given("key");
      });
    }
    LinkHubRole role{value.name(), value.name()};
    read_key_into(role.hub, hub_name, types::identifier());
    const auto is_the_same = [&role](const std::string& name) {
      return lower_case(name) == lower_case(role.name);
    };
    if (validate_name(value, role.name) &&
        (is_the_same(link.name) || std::ranges::any_of(link.roles, is_the_same, &LinkHubRole::name)))
      value.error_at_key(fmt::format("{} would have the column hk_{} twice", link.table_name(), role.name),
                         "rename the link, or the role");
    const VaultTable* hub = refer_to(hub_name.value_or(value), role.hub, false);
    if (hub != nullptr && key) {
      const Names own = read_key(*key, hub->key);
      columns.insert(columns.end(), own.begin(), own.end());
    }
    link.roles.push_back(role);
  }

  void read_satellite(const Value& /*whole*/, Mapping& keys, VaultTable& satellite) {
    const auto parent = keys.given("parent");
    const VaultTable* described =
        parent && !satellite.parent.empty() ? refer_to(*parent, satellite.parent, true) : nullptr;
    Names key = described != nullptr ? usual_keys_[satellite.parent] : Names{};
    if (const auto own = keys.given("key")) key = read_key(*own, key);
    if (const auto from = keys.given("from")) {
      satellite.from = read_sources(*from, key);
      if (from->one_or_list().size() != 1)
        from->error("a satellite has one source", "give each source a satellite of its own");
    }
    if (const auto value = keys.given("multi_active"); value && !satellite.from.empty())
      refuse_key_columns(*value, satellite.multi_active, satellite.from.front().key);
    if (const auto value = keys.given("effectivity")) {
      satellite.kind = Kind::effectivity;
      if (described != nullptr) check_effectivity(*value, keys, satellite, *described);
    }
  }

  static void check_effectivity(const Value& where, const Mapping& keys, VaultTable& satellite,
                                const VaultTable& link) {
    for (const char* name : {"columns", "multi_active"}) {
      if (const auto value = keys.given(name))
        value->error_at_key(fmt::format("an effectivity satellite has no {}", name),
                            "keep the link's attributes in another satellite");
    }
    if (link.kind != Kind::link)
      return where.error_at_key(fmt::format("effectivity is for a link, and {} is a hub", quote(link.name)),
                                "for a hub, use track_deletes");
    Names roles;
    for (const LinkHubRole& role : link.roles) roles.push_back(role.name);
    for (const std::string& role : satellite.driving_key) {
      if (std::ranges::count(roles, role) == 0)
        return where.error(fmt::format("the link {} has no hub {}", quote(link.name), quote(role)),
                           "driving_key takes names from the link's hubs: " + join(roles));
    }
    if (satellite.driving_key.size() >= link.roles.size() + link.key.size())
      where.error("the driving key is the link's whole key, so no row could replace another",
                  "name fewer hubs; or use track_deletes, to record when a row goes");
  }

  void read_pit(const Value& whole, Mapping& keys, VaultTable& pit) {
    const auto parent_key = keys.given("parent");
    const auto satellites = keys.given("satellites");
    const VaultTable* parent =
        parent_key && !pit.parent.empty() ? refer_to(*parent_key, pit.parent, true) : nullptr;
    if (parent == nullptr || !satellites) return;
    read_pit_satellites(*satellites, vault_, *parent, pit);
    for (VaultTable& table : vault_.tables) {
      if (!table.has_versions() || table.has_ghost || std::ranges::count(pit.inputs, table.table_name()) == 0)
        continue;
      table.has_ghost = true;
      take_names(whole, {table.table_name() + ghost_view_suffix});
    }
  }

  void read_bridge(const Value& /*whole*/, Mapping& keys, VaultTable& bridge) {
    if (const auto links = keys.given("links")) read_bridge_links(*links, vault_, bridge);
  }

  const VaultTable* refer_to(const Value& where, const std::string& name, bool may_be_a_link) {
    const VaultTable* found = vault_.find_parent(name);
    referred_to_.insert(name);
    if (found != nullptr && (may_be_a_link || found->kind == Kind::hub)) return found;
    Names known;
    for (const VaultTable& table : vault_.tables) {
      if (table.kind == Kind::hub || (may_be_a_link && table.kind == Kind::link)) known.push_back(table.name);
    }
    const auto nearest = nearest_spelling(name, known);
    where.error_at_key(
        fmt::format("the vault has no {} {}", may_be_a_link ? "hub or link" : "hub", quote(name)),
        nearest         ? "did you mean " + *nearest + "?"
        : may_be_a_link ? "add it under hubs: or links:"
                        : "add it under hubs:; or, for a role, write {hub: NAME, key: COLUMN}");
    return nullptr;
  }

  // One column may stand for two parts of a key.
  static Names read_key(const Value& value, const Names& usual) {
    Names key;
    for (const Value& entry : value.one_or_list(limits::key_columns * limits::key_columns))
      key.push_back(read_identifier(entry).value_or(""));
    if (!usual.empty() && key.size() != usual.size())
      value.error(fmt::format("this names {}, and the key has {}", count_with_noun(key.size(), "column"),
                              usual.size()),
                  "name one for each part of the key, in the same order");
    return key;
  }

  static std::vector<VaultSource> read_sources(const Value& value, const Names& usual_key) {
    std::vector<VaultSource> sources;
    for (const Value& entry : value.one_or_list(most_sources)) {
      VaultSource source{.key = usual_key, .position = entry.position()};
      std::optional<Value> entity = entry;
      std::string load;  // For one whose name holds a dot.
      if (entry.is_mapping()) {
        entry.read_mapping([&](Mapping& keys) {
          vault_source_key_table().read(keys, source);
          entity = keys.given("entity");
          read_key_into(load, keys.given("load"), types::name());
          if (const auto key = keys.given("key")) source.key = read_key(*key, usual_key);
        });
      }
      if (entity && read_entity_name(*entity, load, source)) sources.push_back(std::move(source));
    }
    return sources;
  }

  static bool read_entity_name(const Value& value, const std::string& load, VaultSource& source) {
    auto text = value.text("Academic_Registry.students");
    if (!text) return false;
    const std::size_t dot = load.empty() ? text->find('.') : load.size();
    if (!load.empty()) text = load + "." + *text;
    if (dot == std::string::npos || dot == 0 || dot + 1 == text->size()) {
      value.error(quote(*text) + " is not a load's entity", "write Domain_Source.entity");
      return false;
    }
    source.load = LoadName{text->substr(0, dot)};
    source.entity = text->substr(dot + 1);
    return true;
  }

  Vault& vault_;
  std::map<std::string, Names> usual_keys_;  // By hub or link: the columns that a source has, unless it says.
  std::set<std::string> taken_;
  std::set<std::string> referred_to_;
  std::vector<Value> without_a_source_;
};

}  // namespace

void read_vault(const Value& section, Vault& vault) {
  section.read_mapping([&](Mapping& keys) { VaultReader{vault}.read(section, keys); });
}

}  // namespace freshet
