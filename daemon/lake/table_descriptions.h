// The lake's tables as other tools want to see them: with their columns, SQL types and comments.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "database/database.h"
#include "lake/comment.h"

namespace freshet {

struct ColumnDescription {
  std::string name;
  std::string type;  // In DuckDB's SQL, in lower case. A nested type is only "list", "struct" or "map".
  LakeComment comment;
};

struct TableDescription {
  std::string schema;
  std::string name;
  std::optional<LoadName> load;  // Nothing for a table that freshet has not landed.
  LakeComment comment;
  std::vector<ColumnDescription> columns;
  bool is_in_lake = true;  // False for a dbt model in another database.

  [[nodiscard]] std::string full_name() const { return schema + "." + name; }
};

// By "schema.table" in lower case.
using TableDescriptions = std::map<std::string, TableDescription>;

// The current tables and the views of satellites, or only those whose full name is in `names`. Empty if there
// is no lake yet.
TableDescriptions describe_lake_tables(Database& database,
                                       const std::optional<std::vector<std::string>>& names = std::nullopt);

// Adds what their projects say about those of `names` that are dbt models. A column's type may then be empty.
void add_dbt_model_descriptions(Database& database, const std::vector<std::string>& names,
                                TableDescriptions& tables);

}  // namespace freshet
