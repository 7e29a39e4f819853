// From the name of a view that a vault keeps to the name of its table, without the config.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "config/model/vault.h"

namespace freshet {

// "raw_vault.sat_student" for "raw_vault.sat_student_current". `name` is in lower case.
inline std::optional<std::string> table_under_vault_view(const std::string& name) {
  for (const std::string_view ending : {"_current", "_history", ghost_view_suffix}) {
    if (name.ends_with(ending) && name.find("sat_") != std::string::npos)
      return name.substr(0, name.size() - ending.size());
  }
  return std::nullopt;
}

}  // namespace freshet
