// Converts a value from PostgreSQL's text to what DuckDB's scanner would give. A captured change and a wide
// row must agree with a copy.
#pragma once

#include <string>
#include <string_view>

#include "loader/sources/column.h"

namespace freshet::loader {

// Returns text that DuckDB can cast. If that differs from `text`, it is stored in `rewritten`.
std::string_view to_duckdb_text(std::string_view text, const ColumnMapping& column, std::string& rewritten);

// SQL that casts `value`, a text from `to_duckdb_text`, to the column's type.
std::string cast_postgres_text_sql(const std::string& value, const ColumnMapping& column);

}  // namespace freshet::loader
