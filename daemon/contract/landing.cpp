#include "contract/landing.h"

#include <algorithm>

#include "contract/spelling.h"

namespace freshet {

bool is_metadata_column(const std::string& name) {
  constexpr std::array names{source_column, loaded_at_column, load_id_column, deleted_at_column};
  return std::ranges::count(names, lower_case(name)) > 0;
}

const ColumnOptions& Entity::options_of(const std::string& column) const {
  static const ColumnOptions none;
  auto found = columns.find(column);
  if (found == columns.end())
    found = std::ranges::find(columns, lower_case(column),
                              [](const auto& entry) { return lower_case(entry.first); });
  return found == columns.end() ? none : found->second;
}

}  // namespace freshet
