// What a load file's `vault:` asks for: the tables of a Data Vault raw vault, and the entities that feed
// them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/model/load_name.h"
#include "config/yaml/diagnostic.h"

namespace freshet {

// The view of a satellite that also has its ghost record.
inline constexpr const char* ghost_view_suffix = "_with_ghost";

// A `from:`.
struct VaultSource {
  LoadName load;
  std::string entity;
  // Its columns that hold the business key. For a link: hub after hub, and then the dependent keys.
  std::vector<std::string> key;
  Position position;

  // "Academic_Registry.students"
  [[nodiscard]] std::string text() const { return load.text() + "." + entity; }
};

// The role of a hub in a link. One hub may have several roles.
struct LinkHubRole {
  std::string name;
  std::string hub;
};

struct VaultTable {
  // A status is the satellite that `track_deletes` adds. A pit is a point-in-time table.
  enum class Kind { hub, link, satellite, status, effectivity, pit, bridge };

  Kind kind = Kind::hub;
  std::string name;  // As the file has it: "student".
  std::vector<VaultSource> from;

  std::vector<std::string> key;                     // A hub's business key, or a link's dependent keys.
  std::vector<LinkHubRole> roles;                   // Of a link.
  std::string parent;                               // Of any kind of satellite, and of a pit.
  std::optional<std::vector<std::string>> columns;  // Of a satellite. Nothing for all of its source's.

  std::vector<std::string> multi_active;  // Of a satellite: the columns that tell the rows of one key apart.
  std::vector<std::string> driving_key;   // Of an effectivity satellite: roles of its link.
  // The tables that a pit or a bridge is computed from: "hub_student", "sat_student". A pit's parent is
  // first.
  std::vector<std::string> inputs;
  bool has_ghost = false;  // Whether a pit lists this satellite.

  // These two describe `key`. If this is not set, keys that differ only in letter case are refused.
  std::optional<bool> case_sensitive;
  std::vector<std::string> key_types;  // None, or the type that each part of the key is read as.

  [[nodiscard]] bool is_hub_or_link() const { return kind == Kind::hub || kind == Kind::link; }
  // Whether it is computed from other tables of the vault, and reads no source.
  [[nodiscard]] bool is_derived() const { return kind == Kind::pit || kind == Kind::bridge; }
  // Whether it is any kind of satellite.
  [[nodiscard]] bool has_versions() const { return !is_hub_or_link() && !is_derived(); }
  // "hub_student", "sat_student_status"
  [[nodiscard]] std::string table_name() const;
  // "hk_student"
  [[nodiscard]] std::string hash_key() const { return "hk_" + (parent.empty() ? name : parent); }
  // The table, and its views.
  [[nodiscard]] std::vector<std::string> table_and_view_names() const;
  // The source columns that a satellite names, under `columns` or `multi_active`.
  [[nodiscard]] std::vector<std::string> listed_columns() const;
};

struct Vault {
  std::string hash = "md5";
  std::string schema = "raw_vault";
  std::vector<VaultTable> tables;  // Each after those that it refers to.
  std::string file_text;

  // The hub or link of that name. May be null.
  [[nodiscard]] const VaultTable* find_parent(const std::string& name) const;
  // By its name in the lake: "sat_student". May be null.
  [[nodiscard]] const VaultTable* find_table(const std::string& table_name) const;
  // "raw_vault.hub_student"
  [[nodiscard]] std::string lake_table(const VaultTable& table) const {
    return schema + "." + table.table_name();
  }
};

}  // namespace freshet
