// Where things are on this host. These come from flags or FRESHET_* variables, never from YAML, so that one
// config folder serves every machine.
#pragma once

#include <optional>
#include <string>

#include "control/address.h"

namespace freshet::cli {

struct HostSettings {
  std::string config;
  std::string database;
  std::string state_dir;

  [[nodiscard]] DatabaseAddress address() const;

  // Absolute. --config; else `otherwise`; else ./config, if there is one. Throws if there is none of them.
  [[nodiscard]] fs::path config_path(const std::optional<fs::path>& otherwise = std::nullopt) const;
};

// Throws if nothing is at `path`.
fs::path existing_path(const fs::path& path);

}  // namespace freshet::cli
