#include "loader/duckdb/connection.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "loader/duckdb/sql_text.h"
#include "loader/reporting/errors.h"

namespace freshet::loader {
namespace {

using QueryResult = DuckDbHandle<duckdb_result, duckdb_destroy_result>;

constexpr std::string_view bad_data_prefix = "freshet: ";

// What DuckDB puts before the message of an error of that type.
constexpr std::string_view invalid_input_prefix = "Invalid Input Error: ";
constexpr std::string_view out_of_memory_prefix = "Out of Memory Error: ";

[[noreturn]] void throw_query_error(std::string message, duckdb_error_type type) {
  if (const std::string prefix = std::string{invalid_input_prefix}.append(bad_data_prefix);
      type == DUCKDB_ERROR_INVALID_INPUT && message.starts_with(prefix))
    throw bad_data_error(message.substr(prefix.size()));
  if (type == DUCKDB_ERROR_OUT_OF_MEMORY)
    message = "the load ran out of memory, or of disk to spill to; raise its memory_limit_mb. " +
              message.substr(0, message.find('\n'));
  throw QueryError{message.substr(0, message.find("\n\nLINE ")), type};
}

[[noreturn]] void throw_result_error(QueryResult& result) {
  throw_query_error(duckdb_result_error(result.address()), duckdb_result_error_type(result.address()));
}

// For an error in parsing or preparing a statement, the C API gives only the text, and no type. This is the
// only place that finds the type of a DuckDB error from its text.
[[noreturn]] void throw_prepare_error(const std::string& message) {
  throw_query_error(message, message.starts_with(invalid_input_prefix)   ? DUCKDB_ERROR_INVALID_INPUT
                             : message.starts_with(out_of_memory_prefix) ? DUCKDB_ERROR_OUT_OF_MEMORY
                                                                         : DUCKDB_ERROR_INVALID);
}

void run_statement(duckdb_connection connection, const std::string& sql, QueryResult& result) {
  if (duckdb_query(connection, sql.c_str(), result.address()) == DuckDBError) throw_result_error(result);
}

std::optional<std::string> text_at(duckdb_vector vector, idx_t row) {
  if (!duckdb_validity_row_is_valid(duckdb_vector_get_validity(vector), row)) return std::nullopt;
  duckdb_string_t& text = static_cast<duckdb_string_t*>(duckdb_vector_get_data(vector))[row];
  return std::string{duckdb_string_t_data(&text), duckdb_string_t_length(text)};
}

// A thread needs about 128 MiB to write Parquet. More than four threads would slow down the other loads.
int threads_for(std::size_t memory_bytes) {
  return static_cast<int>(std::clamp<std::size_t>(
      std::min<std::size_t>(memory_bytes >> 27U, std::thread::hardware_concurrency()), 1, 4));
}

}  // namespace

std::string raise_bad_data_error_sql(const std::string& message) {
  return fmt::format("error({} || {})", quote_literal(bad_data_prefix), message);
}

DuckDb::DuckDb(std::size_t memory_bytes, const fs::path& spill_folder)
    : threads_{threads_for(memory_bytes)},
      memory_bytes_{memory_bytes},
      wide_rows_folder_{spill_folder.string() + "-wide-rows"} {
  const fs::path extensions =
      fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/freshet/extensions";
  DuckDbHandle<duckdb_config, duckdb_destroy_config> config;
  duckdb_create_config(config.address());
  for (const auto& [name, value] : std::initializer_list<std::pair<const char*, std::string>>{
           {"memory_limit", fmt::format("{}B", memory_bytes)},
           {"threads", std::to_string(threads_)},
           {"temp_directory", spill_folder},
           {"extension_directory", extensions},
           {"autoinstall_known_extensions", "false"},
           {"allow_unsigned_extensions", "true"},
           // So that the user's own DuckDB secrets are not read.
           {"secret_directory", spill_folder / "no secrets"},
           {"preserve_insertion_order", "false"}}) {
    if (duckdb_set_config(config.get(), name, value.c_str()) == DuckDBError)
      throw QueryError{fmt::format("DuckDB refuses the setting {}", name)};
  }
  char* error = nullptr;
  if (duckdb_open_ext(nullptr, database_->address(), config.get(), &error) == DuckDBError) {
    const std::unique_ptr<char, void (*)(void*)> freed{error, duckdb_free};
    throw QueryError{error};
  }
  duckdb_connect(database_->get(), connection_.address());
  // Checking the signatures of these two would take a third of a second in every run. They are installed with
  // libduckdb.so, and are trusted as much. Any other extension must be signed.
  execute("load postgres_scanner; load ducklake; set global allow_unsigned_extensions = false");
  execute("set global TimeZone = 'UTC'");
}

DuckDb::DuckDb(int threads, std::shared_ptr<Database> database)
    : threads_{threads}, database_{std::move(database)} {
  duckdb_connect(database_->get(), connection_.address());
}

std::unique_ptr<DuckDb> DuckDb::new_connection() const {
  return std::unique_ptr<DuckDb>{new DuckDb{threads_, database_}};
}

std::int64_t DuckDb::execute(const std::string& sql) {
  before_statement_();
  QueryResult result;
  run_statement(connection_.get(), sql, result);
  // CREATE TABLE AS and COPY report their row count only as the single value of their result.
  const bool is_count = duckdb_column_count(result.address()) == 1 &&
                        duckdb_column_type(result.address(), 0) == DUCKDB_TYPE_BIGINT;
  const DuckDbHandle<duckdb_data_chunk, duckdb_destroy_data_chunk> chunk{
      is_count ? duckdb_fetch_chunk(result.get()) : nullptr};
  if (chunk.get() == nullptr || duckdb_data_chunk_get_size(chunk.get()) == 0) return 0;
  return *static_cast<std::int64_t*>(duckdb_vector_get_data(duckdb_data_chunk_get_vector(chunk.get(), 0)));
}

void DuckDb::stream(const std::string& select, const std::function<void(TextRow)>& on_row) {
  before_statement_();
  DuckDbHandle<duckdb_prepared_statement, duckdb_destroy_prepare> statement;
  const std::string sql = "select columns(*)::varchar from (" + select + "\n)";
  if (duckdb_prepare(connection_.get(), sql.c_str(), statement.address()) == DuckDBError)
    throw_prepare_error(duckdb_prepare_error(statement.get()));
  QueryResult result;
  if (duckdb_execute_prepared_streaming(statement.get(), result.address()) == DuckDBError)
    throw_result_error(result);
  for (;;) {
    const DuckDbHandle<duckdb_data_chunk, duckdb_destroy_data_chunk> chunk{duckdb_fetch_chunk(result.get())};
    if (chunk.get() == nullptr) break;
    for (idx_t row = 0; row < duckdb_data_chunk_get_size(chunk.get()); ++row) {
      TextRow cells(duckdb_data_chunk_get_column_count(chunk.get()));
      for (idx_t column = 0; column < cells.size(); ++column)
        cells[column] = text_at(duckdb_data_chunk_get_vector(chunk.get(), column), row);
      on_row(std::move(cells));
    }
  }
  if (duckdb_result_error(result.address()) != nullptr) throw_result_error(result);
}

std::vector<TextRow> DuckDb::query(const std::string& select) {
  std::vector<TextRow> rows;
  stream(select, [&rows](TextRow cells) { rows.push_back(std::move(cells)); });
  return rows;
}

std::int64_t DuckDb::count(const std::string& relation) {
  return execute("select count(*) from " + relation);
}

std::int64_t DuckDb::create_temp_table(const std::string& name, const std::string& select) {
  temp_tables_.insert(name);
  return execute(fmt::format("create or replace temp table {} as {}", name, select));
}

std::int64_t DuckDb::store_rows(const std::string& name, const std::string& select) {
  if (!expects_wide_rows_) return create_temp_table(name, select);
  fs::create_directories(wide_rows_folder_);
  const std::string file = quote_literal((wide_rows_folder_ / unique_name("rows")).string());
  const std::int64_t rows =
      execute(fmt::format("copy ({}) to {} (format parquet, row_group_size_bytes '8MB')", select, file));
  temp_views_.insert(name);
  execute(fmt::format("create or replace temp view {} as from read_parquet({}, hive_partitioning = false)",
                      name, file));
  return rows;
}

void DuckDb::expect_wide_rows(bool expects) {
  if (expects == expects_wide_rows_) return;
  // DuckDB would gather small chunks into full ones, and might build a join from its wide side.
  execute(expects ? R"(
      set threads = 1; set enable_caching_operators = false; set partitioned_write_flush_threshold = 1;
      set disabled_optimizers = 'join_order,build_side_probe_side')"
                  : fmt::format(R"(
      set threads = {}; reset enable_caching_operators; reset partitioned_write_flush_threshold;
      reset disabled_optimizers)",
                                threads_));
  expects_wide_rows_ = expects;
}

void DuckDb::drop_temp_tables() {
  for (const std::string& name : std::exchange(temp_views_, {}))
    duckdb_query(connection(), ("drop view if exists temp." + name).c_str(), nullptr);
  std::error_code ignored;
  if (expects_wide_rows_) fs::remove_all(wide_rows_folder_, ignored);
  for (const std::string& name : std::exchange(temp_tables_, {}))
    duckdb_query(connection(), ("drop table if exists temp." + name).c_str(), nullptr);
}

std::vector<ColumnDefinition> DuckDb::describe(const std::string& select) {
  std::vector<ColumnDefinition> columns;
  for (const TextRow& cells : query("describe " + select))
    columns.push_back({cells[0].value(), cells[1].value()});
  return columns;
}

std::vector<ColumnDefinition> DuckDb::describe_table(const std::string& name) {
  before_statement_();
  QueryResult result;
  run_statement(connection_.get(), "describe " + name, result);
  std::vector<ColumnDefinition> columns;
  for (;;) {
    const DuckDbHandle<duckdb_data_chunk, duckdb_destroy_data_chunk> chunk{duckdb_fetch_chunk(result.get())};
    if (chunk.get() == nullptr) return columns;
    for (idx_t row = 0; row < duckdb_data_chunk_get_size(chunk.get()); ++row)
      columns.push_back({text_at(duckdb_data_chunk_get_vector(chunk.get(), 0), row).value(),
                         text_at(duckdb_data_chunk_get_vector(chunk.get(), 1), row).value()});
  }
}

void DuckDb::require_one_query(const std::string& sql) {
  DuckDbHandle<duckdb_extracted_statements, duckdb_destroy_extracted> statements;
  const idx_t count = duckdb_extract_statements(connection_.get(), sql.c_str(), statements.address());
  if (const char* error = duckdb_extract_statements_error(statements.get())) throw_prepare_error(error);
  if (count != 1) throw std::invalid_argument{"give one query"};
  DuckDbHandle<duckdb_prepared_statement, duckdb_destroy_prepare> statement;
  if (duckdb_prepare_extracted_statement(connection_.get(), statements.get(), 0, statement.address()) ==
      DuckDBError)
    throw_prepare_error(duckdb_prepare_error(statement.get()));
  if (duckdb_prepared_statement_type(statement.get()) != DUCKDB_STATEMENT_TYPE_SELECT)
    throw std::runtime_error{"the lake is read-only here: give a query. Only a load writes to it"};
}

}  // namespace freshet::loader
