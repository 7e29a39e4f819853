// Finds what a load file says about a table of freshet's catalog.
#pragma once

#include <algorithm>
#include <string>

#include "config/model/load.h"

namespace freshet {

// The entity or the output that `Load::declared_tables` lists as `table`. Null for any other table.
inline const Entity* find_declared_table(const Load& load, const std::string& table) {
  const std::vector<Entity>& tables = load.checked_tables();
  const auto found = std::ranges::find_if(tables, [&](const Entity& entity) {
    return (load.lake_load() != nullptr ? entity.lake_table() : entity.name) == table;
  });
  return found == tables.end() ? nullptr : &*found;
}

}  // namespace freshet
