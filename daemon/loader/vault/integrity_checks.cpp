#include "loader/vault/integrity_checks.h"

#include <fmt/core.h>

#include "loader/duckdb/sql_text.h"
#include "text/messages.h"
#include "text/strings.h"

namespace freshet::loader {
namespace {

// With a comma before each name.
std::string quoted_list(const std::vector<std::string>& names) {
  return join_mapped(names, "", [](const std::string& name) { return ", " + quote_identifier(name); });
}

// A description of a problem, and a query for the hash keys that have it.
using Rules = std::vector<std::pair<std::string, std::string>>;

std::vector<std::string> broken_rules(DuckDb& duckdb, const Rules& rules) {
  std::vector<std::string> problems;
  for (const TextRow& row : duckdb.query(
           join_mapped(rules, " union all ",
                       [](const auto& rule) {
                         return fmt::format(
                             "select {}, count(*), min(hk) from ({}) as bad (hk) having count(*) > 0",
                             quote_literal(rule.first), rule.second);
                       }) +
           " order by 1"))
    problems.push_back(fmt::format("it has {} {}{}", count_with_noun(std::stoull(row[1].value()), "row"),
                                   row[0].value(), row[2] ? ", such as " + *row[2] : ""));
  return problems;
}

}  // namespace

std::vector<std::string> find_vault_integrity_violations(DuckDb& duckdb, const VaultRecord& table,
                                                         const std::string& rows,
                                                         const std::vector<std::string>& parent_keys) {
  const std::string key = quote_identifier(table.hash_key);
  Rules rules{
      {"with no hash key or no load_date",
       fmt::format("select {0} from {1} where {0} is null or load_date is null", key, rows)},
      {!table.multi_active.empty()
           ? fmt::format("with the hash key, load_date and {} of another", join(table.multi_active))
       : table.has_versions ? "with the hash key and load_date of another"
                            : "with the hash key of another",
       fmt::format("select unnest(repeat([{0}], count(*) - 1)) from {1} group by {0}{2} having count(*) > 1",
                   key, rows, table.has_versions ? ", load_date" + quoted_list(table.multi_active) : "")}};
  if (!table.driving_keys.empty())
    rules.emplace_back(
        "that stay active beside another of the same driving key",
        fmt::format("select {0} from (select {0}{1} from {2} group by all having arg_max({3}, load_date)) "
                    "qualify count(*) over (partition by {4}) > 1",
                    key, quoted_list(table.driving_keys), rows, is_active_column,
                    join_mapped(table.driving_keys, ", ", quote_identifier)));
  for (std::size_t index = 0; index < parent_keys.size(); ++index) {
    rules.emplace_back(
        fmt::format("whose {} is not in {}", table.parent_keys.at(index), table.parents.at(index)),
        fmt::format("select {0} from {1} as child anti join ({2}) as parent (hk) on child.{0} = parent.hk",
                    quote_identifier(table.parent_keys.at(index)), rows, parent_keys[index]));
  }
  return broken_rules(duckdb, rules);
}

std::vector<std::string> find_derived_table_violations(DuckDb& duckdb, const DerivedTable& table,
                                                       const std::string& rows,
                                                       const DerivedTable::RowsOfInput& rows_of) {
  duckdb.create_temp_table("wanted_rows", "from " + table.rows_sql(rows_of));
  const std::string select = fmt::format("select {} from ", quote_identifier(table.record.hash_key));
  return broken_rules(duckdb,
                      {{"that its tables do not give", select + table.difference_sql(rows, "wanted_rows")},
                       {"too few", select + table.difference_sql("wanted_rows", rows)}});
}

}  // namespace freshet::loader
