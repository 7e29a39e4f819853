// Hands rows of text to DuckDB, as a table function whose columns are c0, c1, and so on.
#pragma once

#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "loader/duckdb/connection.h"

namespace freshet::loader {

// The rows that DuckDB asks for at one time.
class OutputChunk {
 public:
  explicit OutputChunk(duckdb_data_chunk chunk);

  [[nodiscard]] bool is_full() const { return rows_ == capacity_ || bytes_ >= most_bytes; }
  [[nodiscard]] idx_t rows() const { return rows_; }

  // The text must be UTF-8, unless the column is a BLOB.
  void put(std::size_t column, std::optional<std::string_view> text);
  void end_row() { ++rows_; }

 private:
  // DuckDB writes and joins whole chunks, so wide rows need shorter ones.
  static constexpr std::size_t most_bytes = std::size_t{8} << 20U;

  std::vector<duckdb_vector> vectors_;
  std::size_t bytes_ = 0;
  idx_t capacity_ = duckdb_vector_size();
  idx_t rows_ = 0;
};

class TableFunction {
 public:
  // Adds rows until the chunk is full. If it adds none, this thread has finished.
  using ChunkFiller = std::function<void(OutputChunk&)>;

  // `types` are VARCHAR or BLOB. `make_filler` is called once by each of at most `threads` threads.
  TableFunction(DuckDb& duckdb, std::vector<std::string> types, int threads,
                std::function<ChunkFiller()> make_filler);

  // Calls `read` with the SQL that calls the function. An exception from a ChunkFiller is rethrown here.
  void run(const std::function<void(const std::string&)>& read);

 private:
  static void bind(duckdb_bind_info info);
  static void fill_chunk(duckdb_function_info info, duckdb_data_chunk output);

  std::string name_;
  std::vector<std::string> types_;
  int threads_;
  std::function<ChunkFiller()> make_filler_;
  std::mutex mutex_;
  std::exception_ptr failure_;  // An exception cannot pass through DuckDB's C API.
};

}  // namespace freshet::loader
