#include "loader/duckdb/table_function.h"

#include <fmt/core.h>

#include "loader/duckdb/thread_count.h"

namespace freshet::loader {

OutputChunk::OutputChunk(duckdb_data_chunk chunk) {
  for (idx_t column = 0; column < duckdb_data_chunk_get_column_count(chunk); ++column)
    vectors_.push_back(duckdb_data_chunk_get_vector(chunk, column));
}

void OutputChunk::put(std::size_t column, std::optional<std::string_view> text) {
  duckdb_vector vector = vectors_[column];
  bytes_ += text ? text->size() : 0;
  if (text) return duckdb_unsafe_vector_assign_string_element_len(vector, rows_, text->data(), text->size());
  duckdb_vector_ensure_validity_writable(vector);
  duckdb_validity_set_row_invalid(duckdb_vector_get_validity(vector), rows_);
}

TableFunction::TableFunction(DuckDb& duckdb, std::vector<std::string> types, int threads,
                             std::function<ChunkFiller()> make_filler)
    : types_{std::move(types)}, threads_{threads}, make_filler_{std::move(make_filler)} {
  if (threads > 1) use_all_threads(duckdb);
  // DuckDB cannot unregister a function, so each gets a new name.
  static int registered = 0;
  name_ = fmt::format("source_rows_{}", ++registered);
  const DuckDbHandle<duckdb_table_function, duckdb_destroy_table_function> function{
      duckdb_create_table_function()};
  duckdb_table_function_set_name(function.get(), name_.c_str());
  duckdb_table_function_set_extra_info(function.get(), this, nullptr);
  duckdb_table_function_set_bind(function.get(), bind);
  duckdb_table_function_set_init(function.get(), [](duckdb_init_info info) {
    duckdb_init_set_max_threads(
        info, static_cast<idx_t>(static_cast<TableFunction*>(duckdb_init_get_extra_info(info))->threads_));
  });
  duckdb_table_function_set_local_init(function.get(), [](duckdb_init_info info) {
    duckdb_init_set_init_data(
        info, new ChunkFiller{static_cast<TableFunction*>(duckdb_init_get_extra_info(info))->make_filler_()},
        [](void* fill) { delete static_cast<ChunkFiller*>(fill); });
  });
  duckdb_table_function_set_function(function.get(), fill_chunk);
  if (duckdb_register_table_function(duckdb.connection(), function.get()) == DuckDBError)
    throw QueryError{"DuckDB refuses a table function"};
}

void TableFunction::run(const std::function<void(const std::string&)>& read) {
  try {
    read(name_ + "()");
  } catch (const QueryError&) {
    if (failure_) std::rethrow_exception(failure_);
    throw;
  }
}

void TableFunction::bind(duckdb_bind_info info) {
  const std::vector<std::string>& types =
      static_cast<TableFunction*>(duckdb_bind_get_extra_info(info))->types_;
  for (std::size_t column = 0; column < types.size(); ++column) {
    const DuckDbHandle<duckdb_logical_type, duckdb_destroy_logical_type> type{
        duckdb_create_logical_type(types[column] == "BLOB" ? DUCKDB_TYPE_BLOB : DUCKDB_TYPE_VARCHAR)};
    duckdb_bind_add_result_column(info, fmt::format("c{}", column).c_str(), type.get());
  }
}

void TableFunction::fill_chunk(duckdb_function_info info, duckdb_data_chunk output) {
  try {
    OutputChunk chunk{output};
    (*static_cast<ChunkFiller*>(duckdb_function_get_local_init_data(info)))(chunk);
    duckdb_data_chunk_set_size(output, chunk.rows());
  } catch (const std::exception& error) {
    TableFunction& function = *static_cast<TableFunction*>(duckdb_function_get_extra_info(info));
    const std::scoped_lock lock{function.mutex_};
    if (!function.failure_) function.failure_ = std::current_exception();
    duckdb_function_set_error(info, error.what());
  }
}

}  // namespace freshet::loader
