#include "loader/sources/sql/postgres_text.h"

#include <fmt/core.h>

#include "loader/duckdb/lossless_cast.h"
#include "loader/duckdb/types.h"
#include "loader/reporting/errors.h"

namespace freshet::loader {
namespace {

// Parses the element that starts at `at`, and moves `at` to the comma or brace after it.
std::string parse_array_element(std::string_view array, std::size_t& at) {
  const bool is_quoted = array[at] == '"';
  std::string element;
  for (at += is_quoted ? 1 : 0; is_quoted ? array.at(at) != '"' : array.at(at) != ',' && array[at] != '}';
       ++at) {
    if (is_quoted && array[at] == '\\') ++at;
    if (array.at(at) == '\\' || array[at] == '\'') element += '\\';
    element += array[at];
  }
  at += is_quoted ? 1 : 0;
  return !is_quoted && element == "NULL" ? element : "'" + element + "'";
}

// Turns {a,NULL,"b \"c\""} into ['a', NULL, 'b "c"'].
std::string array_as_list(std::string_view array, const ColumnMapping& column) {
  if (!array.starts_with('{') || array.starts_with("{{"))
    throw bad_data_error(
        fmt::format("the column {} holds an array that has several dimensions or does not start at 1; give "
                    "it type: VARCHAR",
                    column.name));
  std::string list = "[";
  for (std::size_t at = 1; at + 1 < array.size(); ++at) {
    if (at > 1) list += ", ";
    list += parse_array_element(array, at);
  }
  return list + "]";
}

}  // namespace

std::string_view to_duckdb_text(std::string_view text, const ColumnMapping& column, std::string& rewritten) {
  if (column.type == "VARCHAR") return text;
  if (column.source.type.ends_with("[]")) return rewritten = array_as_list(text, column);
  if (!text.ends_with(" BC") || !is_time_type(column.source.type)) return text;
  rewritten = text.substr(0, text.size() - 3);
  return rewritten.insert(text.find(' '), " (BC)");
}

std::string cast_postgres_text_sql(const std::string& value, const ColumnMapping& column) {
  const std::string& type = column.source.type;
  if (column.type == "VARCHAR" || type == "VARCHAR")
    return lossless_cast_sql(value, "VARCHAR", column.type, column.name, column.hides_values);
  const std::string cast =
      type == "BLOB" ? fmt::format("unhex({}[3:])", value) : fmt::format("try_cast({} as {})", value, type);
  const std::string typed = fmt::format("coalesce({1}, case when {0} is not null then {2} end)", value, cast,
                                        conversion_error_sql(value, type, column.name, column.hides_values));
  return type == column.type ? typed
                             : lossless_cast_sql(typed, type, column.type, column.name, column.hides_values);
}

}  // namespace freshet::loader
