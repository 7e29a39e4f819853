// An in-memory DuckDB database, and a connection to it. Its time zone is UTC on every host.
#pragma once

#include <duckdb.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "os/file.h"

namespace freshet::loader {

// An error that DuckDB has reported.
class QueryError : public std::runtime_error {
 public:
  explicit QueryError(const std::string& message, duckdb_error_type type = DUCKDB_ERROR_INVALID)
      : std::runtime_error{message}, type_{type} {}

  // DUCKDB_ERROR_INVALID if DuckDB gave no type.
  [[nodiscard]] duckdb_error_type type() const { return type_; }

 private:
  duckdb_error_type type_;
};

// Owns a handle of the C API.
template <typename Handle, auto destroy>
class DuckDbHandle {
 public:
  DuckDbHandle() = default;
  explicit DuckDbHandle(Handle handle) : handle_{handle} {}
  DuckDbHandle(const DuckDbHandle&) = delete;
  DuckDbHandle& operator=(const DuckDbHandle&) = delete;
  ~DuckDbHandle() { destroy(&handle_); }

  [[nodiscard]] Handle get() const { return handle_; }
  [[nodiscard]] Handle* address() { return &handle_; }

 private:
  Handle handle_{};
};

using TextRow = std::vector<std::optional<std::string>>;

struct ColumnDefinition {
  std::string name;
  std::string type;
};

// An SQL expression that makes its statement throw `bad_data_error`. `message` is an SQL expression too.
std::string raise_bad_data_error_sql(const std::string& message);

class DuckDb {
 public:
  // What does not fit in `memory_bytes` goes to `spill_folder`.
  DuckDb(std::size_t memory_bytes, const fs::path& spill_folder);

  // A second connection, for another thread. It has temporary tables and transactions of its own.
  [[nodiscard]] std::unique_ptr<DuckDb> new_connection() const;

  void load(const std::string& extension) { execute("load " + extension); }

  // `action` runs before each later call of `execute` or `stream` on this connection, and must not call them.
  void before_each_statement(std::function<void()> action) { before_statement_ = std::move(action); }

  // Returns how many rows it wrote.
  std::int64_t execute(const std::string& sql);

  // Calls `on_row` for each row, with every value as text.
  void stream(const std::string& select, const std::function<void(TextRow)>& on_row);
  std::vector<TextRow> query(const std::string& select);
  std::int64_t count(const std::string& relation);

  // Drops every table that `create_temp_table` or `store_rows` has made.
  void drop_temp_tables();
  // Replaces any temporary table of that name. Returns how many rows it has.
  std::int64_t create_temp_table(const std::string& name, const std::string& select);
  // The same, for whole rows that will not be changed. Wide rows go to a Parquet file, under a view.
  std::int64_t store_rows(const std::string& name, const std::string& select);
  // Makes DuckDB hold fewer rows at a time; see landing/wide_rows.h.
  void expect_wide_rows(bool expects);
  [[nodiscard]] bool expects_wide_rows() const { return expects_wide_rows_; }
  // "batch_7", for a temporary table that must outlast the planning of the next entity in the same commit.
  std::string unique_name(const std::string& stem) { return stem + "_" + std::to_string(++names_given_); }

  std::vector<ColumnDefinition> describe(const std::string& select);
  // Faster than `describe`, which looks a table up twice.
  std::vector<ColumnDefinition> describe_table(const std::string& name);

  // Throws unless `sql` is one statement that only reads.
  void require_one_query(const std::string& sql);

  [[nodiscard]] int threads() const { return expects_wide_rows_ ? 1 : threads_; }
  [[nodiscard]] std::size_t memory_bytes() const { return memory_bytes_; }
  [[nodiscard]] duckdb_connection connection() const { return connection_.get(); }

 private:
  using Database = DuckDbHandle<duckdb_database, duckdb_close>;
  DuckDb(int threads, std::shared_ptr<Database> database);

  int threads_;
  std::size_t memory_bytes_ = 0;
  fs::path wide_rows_folder_;
  bool expects_wide_rows_ = false;
  int names_given_ = 0;
  std::function<void()> before_statement_ = [] {};
  std::set<std::string> temp_tables_;
  std::set<std::string> temp_views_;
  std::shared_ptr<Database> database_ = std::make_shared<Database>();
  DuckDbHandle<duckdb_connection, duckdb_disconnect> connection_;
};

// Rolls back unless committed.
class DuckDbTransaction {
 public:
  explicit DuckDbTransaction(DuckDb& duckdb) : duckdb_{duckdb} { duckdb.execute("begin"); }
  DuckDbTransaction(const DuckDbTransaction&) = delete;
  DuckDbTransaction& operator=(const DuckDbTransaction&) = delete;
  // After a commit the rollback fails, which is harmless.
  ~DuckDbTransaction() { duckdb_query(duckdb_.connection(), "rollback", nullptr); }

  void commit() { duckdb_.execute("commit"); }

 private:
  DuckDb& duckdb_;
};

}  // namespace freshet::loader
