#include "cli/host_settings.h"

#include <unistd.h>

#include <stdexcept>

namespace freshet::cli {
namespace {

// Links stay as they are: a deployment may swap a config folder by moving one.
fs::path absolute_path(const fs::path& path) {
  const fs::path normal = fs::absolute(path).lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

fs::path default_state_dir() {
  if (::geteuid() == 0) return "/var/lib/freshet";
  if (const auto state_home = environment_variable("XDG_STATE_HOME"))
    return fs::path{*state_home} / "freshet";
  if (const auto home = environment_variable("HOME")) return fs::path{*home} / ".local/state/freshet";
  throw std::invalid_argument{"HOME is not set, so give --state-dir"};
}

}  // namespace

DatabaseAddress HostSettings::address() const {
  DatabaseAddress address{database,
                          absolute_path(state_dir.empty() ? default_state_dir() : fs::path{state_dir})};
  // A malformed URL is a wrong call, to be refused now rather than retried for ever.
  if (!address.is_private()) connection_string(address, 0s);
  return address;
}

fs::path HostSettings::config_path(const std::optional<fs::path>& otherwise) const {
  if (!config.empty()) return absolute_path(config);
  if (otherwise) return *otherwise;
  if (fs::is_directory("config")) return absolute_path("config");
  throw std::invalid_argument{"which config? Give its folder with --config, or set FRESHET_CONFIG"};
}

fs::path existing_path(const fs::path& path) {
  if (!fs::exists(path))
    throw std::invalid_argument{path.string() + " does not exist; give a config folder or a scheduler file"};
  return path;
}

}  // namespace freshet::cli
