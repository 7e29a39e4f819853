#include "loader/landing/batch.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "loader/duckdb/column_aliases.h"
#include "loader/duckdb/lossless_cast.h"
#include "loader/duckdb/sql_text.h"
#include "loader/duckdb/thread_count.h"
#include "loader/duckdb/types.h"
#include "loader/reporting/progress.h"

namespace freshet::loader {
namespace {

std::string cast_value_sql(const SourceRows& source_rows, const std::vector<ColumnMapping>& columns,
                           std::size_t index) {
  return lossless_cast_sql(column_alias(index, "source"), source_rows.types[index], columns[index].type,
                           columns[index].name, columns[index].hides_values);
}

std::string landed_value_sql(const SourceRows& source_rows, const std::vector<ColumnMapping>& columns,
                             std::size_t index) {
  const std::string value = cast_value_sql(source_rows, columns, index);
  return columns[index].mask ? mask_sql(*columns[index].mask, value) : value;
}

std::string time_literal_sql(Instant instant, const ColumnMapping& column) {
  return fmt::format("{}::{}", quote_literal(timestamp_text(instant)),
                     is_time_type(column.type) ? column.type : timestamptz_type);
}

// DuckDB can read files in parallel, and their number of rows is known only afterwards.
void use_all_threads_for_files(DuckDb& duckdb, const Source& source) {
  if (source.traits().has_segments()) use_all_threads(duckdb);
}

}  // namespace

std::string cast_to_time_sql(const std::vector<ColumnMapping>& columns, std::size_t index) {
  if (is_time_type(columns[index].type)) return column_alias(index);
  const std::string message =
      fmt::format("{} || left({}, 80) || {}", quote_literal("the column " + columns[index].name + " holds '"),
                  column_alias(index),
                  quote_literal("', which is not a time; a cursor must be a time or a number. If the text "
                                "holds numbers, give the column a numeric type: under columns:"));
  return fmt::format("case when {0} is null or {1} is not null then {1} else {2} end", column_alias(index),
                     fmt::format("try_cast({} as timestamptz)", column_alias(index)),
                     raise_bad_data_error_sql(message));
}

std::string cast_to_whole_number_sql(std::size_t index) {
  // Cuts the number's text at the point, because a cast could round up. The second term rounds a negative
  // fraction down.
  return fmt::format(
      "(try_cast(split_part({0}::varchar, '.', 1) as hugeint) - ({0}::varchar like '-%.%')::int)",
      column_alias(index));
}

std::string to_sql(const RowFilter& filter, const std::vector<ColumnMapping>& columns) {
  if (filter.empty()) return "true";
  return "(" +
         join_mapped(
             filter, " or ",
             [&columns](const ColumnPredicate& condition) {
               const auto& [index, from, before, equals, other_null_columns, one_of] = condition;
               const ColumnMapping& column = columns.at(index);
               if (one_of) return is_one_of_sql(column_alias(index), *one_of);
               if (equals) return fmt::format("{} = {}", column_alias(index), quote_literal(*equals));
               if (!from)
                 return column_alias(index) + " is null" +
                        join_mapped(other_null_columns, "", [](std::size_t other) {
                          return " and " + column_alias(other) + " is null";
                        });
               if (const auto* number = std::get_if<std::string>(&*from))
                 return fmt::format(
                     "{} >= {}",
                     is_number_type(column.type)
                         ? column_alias(index)
                         : fmt::format("coalesce({}, {})", cast_to_whole_number_sql(index), *number),
                     *number);
               const std::string time = cast_to_time_sql(columns, index);
               const std::string start = time + " >= " + time_literal_sql(std::get<Instant>(*from), column);
               return before ? fmt::format("({} and {} < {})", start, time, time_literal_sql(*before, column))
                             : start;
             }) +
         ")";
}

std::string metadata_columns_sql(const LoadName& load, RunId run, Instant now) {
  return fmt::format("{} as {}, {}::timestamptz as {}, {}::bigint as {}", quote_literal(load.text()),
                     source_column, quote_literal(timestamp_text(now)), loaded_at_column, to_string(run),
                     load_id_column);
}

Batch BatchReader::into_table(const std::string& name, const std::vector<ColumnMapping>& columns,
                              const RowFilter& filter) {
  return read_where(name, columns, filter, to_sql(filter, columns));
}

Batch BatchReader::into_table_as_filtered_by_source(const std::string& name,
                                                    const std::vector<ColumnMapping>& columns,
                                                    const RowFilter& filter) {
  return read_where(name, columns, filter, "true");
}

std::vector<ColumnMapping> BatchReader::with_erased_columns(std::vector<ColumnMapping> columns) const {
  for (const ColumnWithErasedValues& erased : erased_) {
    if (std::ranges::count(columns, erased.column.name, &ColumnMapping::name) == 0)
      columns.push_back(erased.column);
  }
  return columns;
}

std::string BatchReader::not_erased_sql(const SourceRows& source_rows,
                                        const std::vector<ColumnMapping>& columns) const {
  return "true" + join_mapped(erased_, "", [&](const ColumnWithErasedValues& erased) {
           const auto index =
               std::ranges::find(columns, erased.column.name, &ColumnMapping::name) - columns.begin();
           return " and not " +
                  erased.has_sql(cast_value_sql(source_rows, columns, static_cast<std::size_t>(index)));
         });
}

std::string BatchReader::limited_rows_sql(const SourceRows& source_rows) const {
  return row_limit_ ? fmt::format("(from {} limit {})", source_rows.relation, *row_limit_)
                    : source_rows.relation;
}

Batch BatchReader::read_where(const std::string& name, const std::vector<ColumnMapping>& columns,
                              const RowFilter& filter, const std::string& condition) {
  const ProgressLogger progress{entity_.name, {}, on_a_terminal_};
  Batch batch{name};
  use_all_threads_for_files(duckdb_, source_);
  const std::vector<ColumnMapping> read = with_erased_columns(columns);
  source_.read(duckdb_, {entity_, read, filter, false, row_limit_}, [&](const SourceRows& source_rows) {
    std::string list;
    for (std::size_t index = 0; index < columns.size(); ++index)
      list += fmt::format("{} as {}, ", landed_value_sql(source_rows, columns, index), column_alias(index));
    batch.rows = duckdb_.store_rows(
        name, fmt::format("from (select {} from {} as source where {}) where {}", list,
                          limited_rows_sql(source_rows), not_erased_sql(source_rows, read), condition));
  });
  use_all_threads_for_many_rows(duckdb_, batch.rows);
  return batch;
}

Batch BatchReader::into_parquet(const fs::path& stem, const std::vector<ColumnMapping>& columns,
                                const RowFilter& filter, const std::string& metadata) {
  const ProgressLogger progress{entity_.name, stem.parent_path(), on_a_terminal_};
  Batch batch;
  std::mutex mutex;
  use_all_threads_for_files(duckdb_, source_);
  const std::vector<ColumnMapping> read = with_erased_columns(columns);
  source_.read(duckdb_, {entity_, read, filter, !row_limit_, row_limit_}, [&](const SourceRows& source_rows) {
    std::string named;
    for (std::size_t index = 0; index < columns.size(); ++index)
      named += fmt::format("{} as {}, ", landed_value_sql(source_rows, columns, index),
                           quote_identifier(columns[index].name));
    const std::string file = fmt::format("{}-{}.parquet", stem.string(), source_rows.part);
    // Without dictionary_size_limit, a sixth of the time goes to dictionaries that turn out too large to use.
    const std::int64_t rows = source_rows.duckdb.execute(fmt::format(
        R"(
        copy (select {}{} from {} as source where {}) to {}
        (format parquet, parquet_version v2, row_group_size_bytes '{}', dictionary_size_limit 4096, use_tmp_file false))",
        named, metadata, limited_rows_sql(source_rows), not_erased_sql(source_rows, read),
        quote_literal(file), duckdb_.expects_wide_rows() ? "8MB" : "32MB"));
    const std::scoped_lock lock{mutex};
    batch.rows += rows;
    if (rows > 0 || source_rows.part == 0) batch.files.emplace_back(file);
  });
  use_all_threads_for_many_rows(duckdb_, batch.rows);
  std::size_t index = 0;
  batch.relation = fmt::format(
      "(select {} from read_parquet([{}], hive_partitioning = false))",
      join_mapped(columns, ", ",
                  [&index](const ColumnMapping& column) {
                    return quote_identifier(column.name) + " as " + column_alias(index++);
                  }),
      join_mapped(batch.files, ", ", [](const fs::path& file) { return quote_literal(file.string()); }));
  return batch;
}

}  // namespace freshet::loader
