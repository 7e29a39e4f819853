#include "config/parse/vault_keys.h"

#include <fmt/core.h>

#include "config/parse/vault_reader.h"
#include "text/strings.h"

namespace freshet {
namespace {

using Kind = VaultTable::Kind;

constexpr std::size_t most_satellite_columns = 4'000;

TypeDescription key_columns_type() { return types::column_names(limits::key_columns).description; }

// With the key columns of each source, wherever the file gives them.
std::string show_sources(const VaultTable& table) {
  std::vector<std::string> sources;
  sources.reserve(table.from.size());
  for (const VaultSource& source : table.from)
    sources.push_back(fmt::format("{} by {}", source.text(), join(source.key)));
  return join(sources, "; ");
}

std::string show_roles(const VaultTable& link) {
  std::vector<std::string> hubs;
  hubs.reserve(link.roles.size());
  for (const auto& [role, hub] : link.roles)
    hubs.push_back(role == hub ? hub : fmt::format("{} as {}", hub, role));
  return join(hubs);
}

Key<VaultTable> from_key(const char* help) {
  return custom_key<VaultTable>(
             "from",
             types::one_or_list_of(types::any_of_types(
                 {types::any_text_type("`Domain_Source.entity`"), vault_source_key_table().type()})),
             help)
      .shown_as(show_sources);
}

// `diff` shows the status satellite that it adds.
Key<VaultTable> track_deletes_key() {
  return custom_key<VaultTable>("track_deletes", types::boolean().description,
                                "If true, adds `sat_NAME_status`, which records when a key left the source "
                                "and when it came back")
      .by_default("false")
      .compared_elsewhere();
}

Key<VaultTable> case_sensitive_key(const char* help) {
  return key("case_sensitive", &VaultTable::case_sensitive, types::boolean(), help)
      .by_default("such keys are refused");
}

Key<VaultTable> key_type_key(const char* help) {
  return custom_key<VaultTable>("key_type", types::one_or_list_of(types::any_scalar_type("SQL type")), help)
      .shown_as([](const VaultTable& table) { return join(table.key_types); });
}

Key<VaultTable> inputs_key(const char* name, const char* noun, const char* help) {
  return custom_key<VaultTable>(name, types::one_or_list_of(types::any_scalar_type(noun), 1), help)
      .shown_as([](const VaultTable& table) { return join(table.inputs); });
}

KeyTable<VaultTable> hub_keys() {
  return {{
      key("key", &VaultTable::key, types::column_names(limits::key_columns),
          "The columns of the business key")
          .required("student_id"),
      from_key("The entities that feed the hub. A hub that a link or a satellite feeds needs none"),
      case_sensitive_key("Whether keys that differ only in letter case are different keys"),
      key_type_key("The type that every source's key is converted to, one for each column of the key"),
      track_deletes_key(),
  }};
}

KeyTable<VaultTable> link_keys() {
  return {{
      custom_key<VaultTable>(
          "hubs",
          types::user_keyed_mapping(types::any_of_types({key_columns_type(), link_role_key_table().type()}),
                                    2),
          "For each hub or role that the link joins, the source's columns that hold its key")
          .required("{student: student_id, course: course_id}")
          .shown_as(show_roles),
      from_key("The entities that feed the link").required("Academic_Registry.enrolments"),
      key("dependent_keys", &VaultTable::key, types::column_names(limits::key_columns),
          "Columns that are part of the link's key and belong to no hub, such as the number of an order's "
          "line"),
      case_sensitive_key("Whether dependent keys that differ only in letter case are different keys"),
      key_type_key("The type that each dependent key is converted to"),
      track_deletes_key(),
  }};
}

KeyTable<VaultTable> effectivity_keys() {
  return {{
      key("driving_key", &VaultTable::driving_key, types::column_names(limits::key_columns),
          "The hubs or roles of the link that have only one active row of the link at a time")
          .required("student"),
  }};
}

KeyTable<VaultTable> satellite_keys() {
  return {{
      key("parent", &VaultTable::parent, types::identifier(), "The hub or link that the satellite describes")
          .required("student"),
      from_key("The one entity that feeds the satellite").required("Academic_Registry.students"),
      custom_key<VaultTable>("key", key_columns_type(), "The source's columns that hold the parent's key")
          .by_default("the parent's columns")
          .compared_elsewhere(),
      key("columns", &VaultTable::columns, types::column_names(most_satellite_columns),
          "The columns whose history is kept")
          .by_default("all other columns of the source"),
      key("multi_active", &VaultTable::multi_active, types::column_names(limits::key_columns),
          "For a key that has several rows at a time, the columns that tell those rows apart"),
      section("effectivity", effectivity_keys(),
              "Makes the satellite record which row of its link is active, instead of attributes"),
      track_deletes_key(),
  }};
}

KeyTable<VaultTable> pit_keys() {
  return {{
      key("parent", &VaultTable::parent, types::identifier(), "The hub or link that the satellites describe")
          .required("student"),
      inputs_key("satellites", "satellite",
                 "Up to 100 satellites of the parent. The status satellite of `NAME` is `NAME_status`")
          .required("[student, student_status]"),
  }};
}

KeyTable<VaultTable> bridge_keys() {
  return {{
      inputs_key(
          "links", "link",
          "From 2 to 16 links. Each is joined to those before it on the hubs or roles of the same name")
          .required("[enrolment, teaching]"),
  }};
}

Key<Vault> tables_key(const char* name, Kind kind, const char* help) {
  return custom_key<Vault>(
             name, types::or_null(types::user_keyed_mapping(vault_table_key_table(kind).type())), help)
      .compared_elsewhere();
}

// `diff` shows each table by its name in the lake.
void add_vault_settings(const Vault& vault, const std::string& path, SettingsByKeyPath& settings) {
  vault_key_table().add_settings(vault, path + ".", settings);
  for (const VaultTable& table : vault.tables) {
    const std::string table_path = path + "." + table.table_name();
    settings.emplace(table_path, "built");
    vault_table_key_table(table.kind).add_settings(table, table_path + ".", settings);
  }
}

}  // namespace

const KeyTable<VaultSource>& vault_source_key_table() {
  static const KeyTable<VaultSource> keys{{
      custom_key<VaultSource>("entity", types::any_text_type(), "The entity, as `Domain_Source.entity`")
          .required("Academic_Campus.users")
          .compared_elsewhere(),
      custom_key<VaultSource>("load", types::any_text_type(),
                              "The load, if its name holds a dot. Then `entity` is only the entity's name")
          .compared_elsewhere(),
      custom_key<VaultSource>("key", key_columns_type(),
                              "This entity's key columns, if their names differ from the table's")
          .compared_elsewhere(),
  }};
  return keys;
}

const KeyTable<VaultTable>& link_role_key_table() {
  static const KeyTable<VaultTable> keys{{
      custom_key<VaultTable>("hub", types::any_text_type(), "The hub that has this role")
          .by_default("the role's name")
          .compared_elsewhere(),
      custom_key<VaultTable>("key", key_columns_type(), "The source's columns that hold the hub's key")
          .required("mentor_id")
          .compared_elsewhere(),
  }};
  return keys;
}

const KeyTable<VaultTable>& vault_table_key_table(Kind kind) {
  static const KeyTable<VaultTable> hub = hub_keys();
  static const KeyTable<VaultTable> link = link_keys();
  static const KeyTable<VaultTable> satellite = satellite_keys();
  static const KeyTable<VaultTable> pit = pit_keys();
  static const KeyTable<VaultTable> bridge = bridge_keys();
  if (kind == Kind::hub) return hub;
  if (kind == Kind::pit) return pit;
  if (kind == Kind::bridge) return bridge;
  return kind == Kind::link ? link : satellite;
}

const KeyTable<Vault>& vault_key_table() {
  static const KeyTable<Vault> keys{{
      key("hash", &Vault::hash, types::choice({"md5", "sha256"}),
          "The hash function for keys. It cannot be changed later"),
      key("into", &Vault::schema, types::identifier(),
          "The schema of the lake that holds the vault's tables"),
      custom_key<Vault>("hubs", types::user_keyed_mapping(vault_table_key_table(Kind::hub).type(), 1),
                        "The hubs, by name")
          .required("{student: {key: student_id, from: Academic_Registry.students}}")
          .compared_elsewhere(),
      tables_key("links", Kind::link, "The links, by name"),
      tables_key("satellites", Kind::satellite, "The satellites, by name"),
      tables_key("pits", Kind::pit, "The point-in-time tables, by name"),
      tables_key("bridges", Kind::bridge, "The bridges, by name"),
  }};
  return keys;
}

const KeyTable<Vault>& key_table_for(const Vault& /*kind*/) {
  static const KeyTable<Vault> keys{{
      key("into", &Vault::schema, types::identifier(), "The same as `into` under `vault`")
          .compared_elsewhere(),
      custom_key<Vault>("vault", vault_key_table().type(),
                        "Builds a raw Data Vault from the entities of lake loads")
          .read_by([](const Value& value, Vault& vault) {
            read_vault(value, vault);
            return true;
          })
          .expanded_by(add_vault_settings),
  }};
  return keys;
}

}  // namespace freshet
