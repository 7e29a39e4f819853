#include "worker/sources/text_source.h"

#include <fmt/core.h>

#include "contract/source_file.h"
#include "contract/spelling.h"
#include "worker/failure.h"
#include "worker/output.h"

namespace freshet::worker {
namespace {

// The state of one call of a DuckDB table function.
struct Scan {
  const std::vector<Column>& columns;
  std::vector<std::string> types;
  std::unique_ptr<RowStream> rows;
  std::function<bool(const SourceColumn&, std::string_view)> means_null;
  std::vector<std::int64_t> made_null;
  bool ended = false;
  std::exception_ptr failure;  // It cannot cross DuckDB's C API.

  void put(std::size_t column, duckdb_vector vector, idx_t row) {
    const bool as_bytes = types[column] == "BLOB";
    const auto text = rows->cell(column, as_bytes);
    const bool is_stand_in = text && means_null(columns[column].source, *text);
    made_null[column] += is_stand_in ? 1 : 0;
    if (!text || is_stand_in) {
      duckdb_vector_ensure_validity_writable(vector);
      duckdb_validity_set_row_invalid(duckdb_vector_get_validity(vector), row);
      return;
    }
    // Left to itself, DuckDB would make NULL of it.
    if (const Owned<duckdb_error_data, duckdb_destroy_error_data> error{
            as_bytes ? nullptr : duckdb_valid_utf8_check(text->data(), text->size())};
        error.get() != nullptr)
      throw bad_data(fmt::format("the column {} holds {}, which is not UTF-8 text; give it type: BLOB",
                                 columns[column].name, quote(as_text(text->substr(0, 80)))));
    duckdb_unsafe_vector_assign_string_element_len(vector, row, text->data(), text->size());
  }

  void fill(duckdb_data_chunk chunk) {
    idx_t count = 0;
    for (; count < duckdb_vector_size() && !(ended = ended || !rows->next()); ++count) {
      for (std::size_t column = 0; column < columns.size(); ++column)
        put(column, duckdb_data_chunk_get_vector(chunk, column), count);
    }
    duckdb_data_chunk_set_size(chunk, count);
  }
};

void bind(duckdb_bind_info info) {
  const std::vector<std::string>& types = static_cast<Scan*>(duckdb_bind_get_extra_info(info))->types;
  for (std::size_t column = 0; column < types.size(); ++column) {
    const Owned<duckdb_logical_type, duckdb_destroy_logical_type> type{
        duckdb_create_logical_type(types[column] == "BLOB" ? DUCKDB_TYPE_BLOB : DUCKDB_TYPE_VARCHAR)};
    duckdb_bind_add_result_column(info, fmt::format("c{}", column).c_str(), type.get());
  }
}

void produce(duckdb_function_info info, duckdb_data_chunk chunk) {
  Scan& scan = *static_cast<Scan*>(duckdb_function_get_extra_info(info));
  try {
    scan.fill(chunk);
  } catch (const std::exception& error) {
    scan.failure = std::current_exception();
    duckdb_function_set_error(info, error.what());
  }
}

// Returns the call. A function cannot be taken back, so each has a name of its own.
std::string offer(Duck& duck, Scan& scan) {
  static int offered = 0;
  const std::string name = fmt::format("source_rows_{}", ++offered);
  const Owned<duckdb_table_function, duckdb_destroy_table_function> function{duckdb_create_table_function()};
  duckdb_table_function_set_name(function.get(), name.c_str());
  duckdb_table_function_set_extra_info(function.get(), &scan, nullptr);
  duckdb_table_function_set_bind(function.get(), bind);
  duckdb_table_function_set_init(function.get(),
                                 [](duckdb_init_info info) { duckdb_init_set_max_threads(info, 1); });
  duckdb_table_function_set_function(function.get(), produce);
  if (duckdb_register_table_function(duck.connection(), function.get()) == DuckDBError)
    throw DuckError{"DuckDB refuses a table function"};
  return name + "()";
}

}  // namespace

std::vector<Cells> all_rows(RowStream& rows) {
  std::vector<Cells> all;
  while (rows.next()) {
    Cells& cells = all.emplace_back();
    for (std::size_t column = 0; column < rows.width(); ++column)
      cells.emplace_back(rows.cell(column, false));
  }
  return all;
}

void TextSource::read(Duck& duck, const Request& request,
                      const std::function<void(const Reading&)>& consume) {
  const auto& [entity, columns, filter, in_parts] = request;
  Scan scan{columns};
  std::vector<std::string> expressions;
  for (const Column& column : columns) {
    expressions.push_back(column.source.expression);
    scan.types.emplace_back(column.type == "BLOB" ? "BLOB" : "VARCHAR");
  }
  scan.means_null = [this](const SourceColumn& column, std::string_view text) {
    return means_null(column, text);
  };
  scan.made_null.resize(columns.size());
  scan.rows = stream(select(entity, expressions, columns, filter));
  try {
    consume({duck, offer(duck, scan), scan.types});
  } catch (const DuckError&) {
    if (scan.failure) std::rethrow_exception(scan.failure);
    throw;
  }
  for (std::size_t column = 0; column < columns.size(); ++column) {
    if (const auto count = static_cast<std::size_t>(scan.made_null[column]); count > 0)
      say(fmt::format("{}: warning: {} has {}, read as NULL", entity.name, columns[column].name,
                      count_of(count, "zero date")));
  }
}

std::optional<Instant> parse_reading(std::string text) {
  if (text.size() > 10) text[10] = 'T';
  return parse_rfc3339(text.substr(0, text.find_first_not_of("0123456789:.", 11)) + "Z");
}

}  // namespace freshet::worker
