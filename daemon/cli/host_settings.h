// Where things are on this host. These come from flags or FRESHET_* variables, never from YAML, so that one
// config folder serves every machine.
#pragma once

#include <optional>
#include <string>

#include "database/address.h"

namespace freshet::cli {

// /etc/freshet/environment. Every command reads it, so that `sudo freshet run` finds the service's database
// and makes no second lock table.
struct EnvironmentFile {
  fs::path path;
  std::string database;       // What it sets FRESHET_DATABASE to.
  std::string problem;        // Why it cannot be read, where it should exist.
  bool is_forbidden = false;  // The problem is only that this user may not read it.
  bool has_export = false;    // It has a line that starts with `export`, which systemd ignores.
};

// Sets those of the file's variables that are not set already.
EnvironmentFile load_environment_file();

struct HostSettings {
  EnvironmentFile environment_file;
  std::string config;
  std::string environment;
  std::string database;
  std::string password_file;
  std::string state_dir;
  std::string lake;
  std::string openlineage_url;
  std::string openlineage_namespace;
  std::string log_format = "text";

  [[nodiscard]] DatabaseAddress address() const;

  // Like `address`, but root also switches to the user who owns the state folder. So loads run as they do
  // under the service, and leave no file that the service cannot replace.
  [[nodiscard]] DatabaseAddress address_as_service_user() const;

  // The credential that systemd gives the service, for a command in a terminal. Empty if this user cannot
  // read it.
  [[nodiscard]] std::string service_credential(const std::string& name) const;

  // Absolute. --config; else `otherwise`; else ./config, if there is one. Throws if there is none of them.
  [[nodiscard]] fs::path config_path(const std::optional<fs::path>& otherwise = std::nullopt) const;

  // A command's PATH argument, or --config where it has none. Throws if nothing is there.
  [[nodiscard]] fs::path path_or_config(const std::string& argument) const;
};

// The text of `file` if one is named; else of the credential that systemd has passed as `name`; else empty.
std::string read_credential(const std::string& file, const std::string& name);

// Throws if nothing is at `path`.
fs::path require_existing_path(const fs::path& path);

}  // namespace freshet::cli
