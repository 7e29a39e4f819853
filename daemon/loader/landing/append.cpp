#include <fmt/core.h>

#include <limits>
#include <map>
#include <set>

#include "loader/duckdb/column_aliases.h"
#include "loader/duckdb/connection.h"
#include "loader/landing/batch.h"
#include "loader/landing/schema_plan.h"
#include "loader/landing/wide_rows.h"
#include "loader/landing/write_modes.h"
#include "loader/sources/column.h"
#include "text/strings.h"

namespace freshet::loader {
namespace {

constexpr std::int64_t added_by_this_run = std::numeric_limits<std::int64_t>::max();

// For each column, the first run whose rows have it.
std::vector<std::int64_t> first_run_id_of_each_column(const SchemaPlan& schema,
                                                      const std::map<std::string, RunId>& added) {
  std::vector<std::int64_t> runs;
  for (const ColumnMapping& column : schema.columns) {
    const auto found = added.find(lower_case(column.name));
    const ColumnDefinition* known = schema.table->find(column.name);
    // A column that becomes text counts as new, because DuckDB and the source may write a value differently.
    // So does one whose mask changes, because its stored values cannot get the new mask.
    const bool has_other_mask =
        schema.table->mask_of(column.name) && schema.table->mask_of(column.name) != column.mask;
    runs.push_back(known == nullptr || has_other_mask ||
                           (known->type != column.type && column.type == "VARCHAR")
                       ? added_by_this_run
                       : (found == added.end() ? 0 : run_id_number(found->second)));
  }
  return runs;
}

// Like EXCEPT ALL, but it compares only some columns. The nth equal row on one side cancels the nth on the
// other.
std::string except_all_by_columns_sql(const ColumnIndexes& indexes, const std::string& rows,
                                      const std::string& stored) {
  return fmt::format(R"((
      select b.* exclude (n)
      from (select *, row_number() over (partition by {0}) as n from {1}) as b
      anti join (select {0}, row_number() over (partition by {0}) as n from {2}) as s on b.n = s.n and {3}))",
                     column_aliases(indexes), rows, stored,
                     columns_equal_sql(indexes, "b", "s", "is not distinct from"));
}

// The same for wide rows. Only their numbers and digests are compared.
std::string except_all_by_digests_sql(DuckDb& duckdb, const ColumnIndexes& indexes, const std::string& rows,
                                      const std::string& stored) {
  const std::string numbered = duckdb.unique_name("numbered");
  duckdb.store_rows(numbered, "select *, row_number() over () as row_id from " + rows);
  const std::string digests = comparable_columns_sql(duckdb, indexes);
  return fmt::format(
      "(select * exclude (row_id) from {} semi join {} using (row_id))", numbered,
      except_all_by_columns_sql(indexes, fmt::format("(select {}, row_id from {})", digests, numbered),
                                fmt::format("(select {} from {})", digests, stored)));
}

}  // namespace

// Appends the rows of the batch that the table does not have yet. Duplicates count, so two identical events
// stay two rows. A row that landed before a column was added is compared without that column. Otherwise a
// default in the column would make every row of the batch look new.
RowChanges plan_append(const WriteModeInput& input, const std::map<std::string, RunId>& added) {
  if (input.table_is_empty()) return input.insert_all();
  const SchemaPlan& schema = input.schema;
  const std::vector<std::int64_t> since = first_run_id_of_each_column(schema, added);
  const std::string window =
      fmt::format("{} where {}", schema.stored_rows_sql(), to_sql(input.filter, schema.columns));

  std::string rows = input.batch.relation;
  std::int64_t until = added_by_this_run;
  for (const std::int64_t from : std::set<std::int64_t, std::greater<>>{since.begin(), since.end()}) {
    ColumnIndexes indexes = schema.all_indexes();
    std::erase_if(indexes, [&](std::size_t index) { return since[index] > from; });
    const std::string stored = fmt::format("(from {} and _load_id >= {} and _load_id < {})", window, from,
                                           std::exchange(until, from));
    if (indexes.empty()) continue;
    if (input.duckdb.expects_wide_rows()) {
      rows = except_all_by_digests_sql(input.duckdb, indexes, rows, stored);
    } else if (indexes.size() == schema.columns.size()) {
      rows = fmt::format("(from {} except all select {} from {})", rows, column_aliases(indexes), stored);
    } else if (input.duckdb.count(stored) > 0) {
      rows = except_all_by_columns_sql(indexes, rows, stored);
    }
  }
  const std::string fresh = input.duckdb.unique_name("fresh");
  const std::int64_t count = input.duckdb.store_rows(fresh, "from " + rows);
  return {.rows = {.inserted = count}, .rows_to_insert = count > 0 ? fresh : ""};
}

}  // namespace freshet::loader
