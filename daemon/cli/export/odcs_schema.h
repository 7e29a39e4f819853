// One table of a contract in the Open Data Contract Standard: its columns, its key and its checks.
#pragma once

#include <string>
#include <vector>

#include "config/model/load.h"
#include "lake/table_descriptions.h"
#include "web/json.h"

namespace freshet::cli {

// `name` is the table's name in freshet's catalog. `in_lake` is null for a table that is not in the lake,
// which then has only the columns that the load file names.
Json make_odcs_table(const Load& load, const std::string& name, const TableDescription* in_lake);

inline Json odcs_rule_of_dbt_test(const std::string& name) {
  return {{"name", name}, {"type", "custom"}, {"engine", "dbt"}, {"implementation", name}};
}

inline Json odcs_custom_property(const char* name, const Json& value) {
  return {{"property", name}, {"value", value}};
}

}  // namespace freshet::cli
