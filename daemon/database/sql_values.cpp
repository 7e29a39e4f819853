#include "database/sql_values.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <pqxx/array>
#include <stdexcept>

#include "config/yaml/config_file.h"
#include "text/utf8.h"

namespace freshet {

// A reason may quote a path or a program's output. An invalid byte in it must not stop the outcome from being
// stored.
SqlValue to_sql(const std::string& text) { return to_valid_utf8(text); }

SqlValue to_sql(const LoadName& name) { return name.text(); }
SqlValue to_sql(Instant instant) { return format_utc(instant); }
// PostgreSQL 14 refuses a number of seconds that does not fit in 32 bits.
SqlValue to_sql(Duration duration) {
  return fmt::format("{} hours {:.6f} seconds", duration / 1h, to_seconds(duration % 1h));
}
SqlValue to_sql(RunStatus status) { return to_string(status); }
SqlValue to_sql(RunOrigin origin) { return to_string(origin); }

void SqlArray::append(const SqlValue& element) {
  if (!elements_.empty()) elements_ += ',';
  if (!element) {
    elements_ += "NULL";
    return;
  }
  elements_ += '"';
  for (const char c : *element) {
    if (c == '"' || c == '\\') elements_ += '\\';
    elements_ += c;
  }
  elements_ += '"';
}

void from_sql(const std::string& text, std::string& value) { value = text; }
void from_sql(const std::string& text, LoadName& value) { value = LoadName{text}; }
void from_sql(const std::string& text, bool& value) { value = text == "t"; }
void from_sql(const std::string& text, RunStatus& value) { value = parse_run_status(text); }
void from_sql(const std::string& text, RunOrigin& value) { value = parse_run_origin(text); }

void from_sql(const std::string& text, std::vector<std::string>& value) {
  using Juncture = pqxx::array_parser::juncture;
  pqxx::array_parser parser{text.c_str()};
  for (auto next = parser.get_next(); next.first != Juncture::done; next = parser.get_next()) {
    if (next.first == Juncture::string_value) value.push_back(std::move(next.second));
  }
}

// A double is too narrow for the microseconds of some dates.
void from_sql(const std::string& text, Duration& value) {
  value = Duration{std::llround(std::stold(text) * 1e6L)};
}

void from_sql(const std::string& text, Instant& value) {
  Duration since_epoch{};
  from_sql(text, since_epoch);
  value = Instant{since_epoch};
}

const SqlValue& Row::cell(std::string_view column) const {
  const auto found = std::ranges::find(*columns_, column);
  if (found == columns_->end()) throw std::logic_error{fmt::format("the query has no column {}", column)};
  return values_.at(static_cast<std::size_t>(found - columns_->begin()));
}

const std::string& Row::text(std::string_view column) const {
  const SqlValue& value = cell(column);
  if (!value) throw std::logic_error{fmt::format("the column {} is null", column)};
  return *value;
}

}  // namespace freshet
