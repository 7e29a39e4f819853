#include "loader/vault/hashing.h"

#include <fmt/core.h>

#include <algorithm>

#include "config/yaml/limits.h"
#include "loader/duckdb/sql_text.h"
#include "loader/duckdb/types.h"
#include "text/strings.h"

namespace freshet::loader {
namespace {

std::string normalised_key_sql(const BusinessKeyPart& part, bool keeps_case) {
  return fmt::format("nullif({}(trim({}::varchar)), '')", keeps_case ? "" : "upper", part.value);
}

std::string hash_input_sql(const BusinessKeyPart& part) {
  return normalised_key_sql(part, part.case_sensitive.value_or(false));
}

// "0)" for a whole number; empty for a type with no fixed number of decimals.
std::string scale_suffix_of(const std::string& type) {
  if (is_integer_type(type)) return "0)";
  return type.starts_with("DECIMAL(") ? type.substr(type.find(',') + 1) : "";
}

}  // namespace

std::string hash_key_sql(const std::string& hash, const BusinessKeyParts& parts) {
  return fmt::format("{}({})", hash, join_mapped(parts, " || '||' || ", [](const BusinessKeyPart& part) {
                       return fmt::format("coalesce({}, '@@NULO@@')", hash_input_sql(part));
                     }));
}

std::string is_blank_key_sql(const BusinessKeyParts& parts) {
  return fmt::format("coalesce({}) is null", join_mapped(parts, ", ", hash_input_sql));
}

std::string blank_hash_keys_sql(const std::string& hash) {
  return fmt::format("select {}(repeat('@@NULO@@||', range) || '@@NULO@@') from range({})", hash,
                     limits::key_columns);
}

std::string ghost_hash_key_sql(const std::string& hash) {
  return quote_literal(std::string(hash == "md5" ? 32 : 64, '0'));
}

std::string business_key_text_sql(const BusinessKeyParts& parts) {
  return fmt::format("concat('(', {}, ')')", join_mapped(parts, ", ', ', ", [](const BusinessKeyPart& part) {
                       return fmt::format("coalesce('''' || replace({}, '''', '''''') || '''', 'NULL')",
                                          normalised_key_sql(part, part.case_sensitive.value_or(true)));
                     }));
}

// Each name and each value is preceded by its length, so text in one column cannot look like another column.
std::string hashdiff_sql(const std::string& hash, std::vector<HashdiffColumn> columns) {
  for (HashdiffColumn& column : columns) column.name = lower_case(column.name);
  std::ranges::sort(columns, {}, &HashdiffColumn::name);
  return fmt::format("{}(concat(''{}))", hash, join_mapped(columns, "", [](const HashdiffColumn& column) {
                       return fmt::format(
                           ", {0} || strlen({1}::varchar) || ':' || {1}::varchar",
                           quote_literal(fmt::format("{}:{}", column.name.size(), column.name)),
                           column.value);
                     }));
}

bool type_change_preserves_key_hash(const std::string& before, const std::string& after) {
  return before == after || after == "VARCHAR" ||
         (!scale_suffix_of(before).empty() && scale_suffix_of(before) == scale_suffix_of(after));
}

}  // namespace freshet::loader
