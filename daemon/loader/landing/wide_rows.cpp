#include "loader/landing/wide_rows.h"

#include <fmt/core.h>

#include <algorithm>

#include "loader/reporting/log.h"
#include "text/strings.h"

namespace freshet::loader {
namespace {

// A commit cannot be tried again, so rows that might fill the memory there must be found before it.
bool would_write_wide_rows(DuckDb& duckdb, const PendingLanding& landing) {
  const RowChanges& changes = landing.changes;
  const bool stays_in_parquet =
      changes.inserts_whole_batch && !landing.batch.files.empty() && landing.entity.partition_by.empty();
  if (changes.rows_to_insert.empty() || stays_in_parquet) return false;
  std::string bytes;
  for (const std::size_t index : landing.schema.all_indexes()) {
    const std::string& type = landing.schema.columns[index].type;
    if (type == "BLOB") {
      bytes += fmt::format(" + coalesce(octet_length({}), 0)", column_alias(index));
    } else if (type == "VARCHAR" || type.ends_with("[]")) {
      bytes += fmt::format(" + coalesce(strlen({}::varchar), 0)", column_alias(index));
    }
  }
  if (bytes.empty()) return false;
  // Writing one chunk takes several copies of it, in each thread.
  const auto most_bytes = static_cast<std::int64_t>(duckdb.memory_bytes() / 8);
  return duckdb.execute(fmt::format(R"(
      select coalesce(max(bytes), 0)::bigint
      from (select sum(bytes) as bytes from (select 0{} as bytes, row_number() over () // {} as chunk from {})
            group by chunk))",
                                    bytes, duckdb_vector_size(), changes.rows_to_insert)) > most_bytes;
}

}  // namespace

void prepare_again_if_rows_are_wide(DuckDb& duckdb, const std::string& subject,
                                    const std::function<std::span<const PendingLanding>()>& prepare) {
  try {
    if (std::ranges::none_of(
            prepare(), [&](const PendingLanding& landing) { return would_write_wide_rows(duckdb, landing); }))
      return;
  } catch (const QueryError& error) {
    if (error.type() != DUCKDB_ERROR_OUT_OF_MEMORY) throw;
  }
  log_line(subject + ": its rows need too much memory, so they are read again, a few at a time");
  duckdb.drop_temp_tables();
  duckdb.expect_wide_rows(true);
  prepare();
}

std::string comparable_columns_sql(const DuckDb& duckdb, const ColumnIndexes& indexes,
                                   const ColumnIndexes& kept) {
  return join_mapped(indexes, ", ", [&](std::size_t index) {
    return duckdb.expects_wide_rows() && std::ranges::count(kept, index) == 0
               ? fmt::format("sha256({0}::varchar) as {0}", column_alias(index))
               : column_alias(index);
  });
}

}  // namespace freshet::loader
