// Attaches the DuckLake as `lake`. Everything that is written to it goes through `commit`.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "lake/landings.h"
#include "loader/duckdb/connection.h"
#include "loader/ducklake/control_connection.h"
#include "loader/ducklake/visible_tables.h"

namespace freshet::loader {

class Lake {
 public:
  // `write` creates the lake if there is none. With the others, `exists` may be false. `none` does not even
  // look for one.
  enum class Access { none, read, write, write_if_exists };
  // With `visible`, DuckDB sees only those tables, and those that `make_visible` adds.
  Lake(DuckDb& duckdb, ControlConnection& control, Access access,
       std::optional<VisibleTables> visible = std::nullopt);

  [[nodiscard]] bool exists() const { return exists_; }
  [[nodiscard]] const fs::path& data_path() const { return data_path_; }

  // For the tables of another lake, which the catalog names by their whole path.
  void allow_reading(const fs::path& other_data_path);

  // It must not be called in a transaction.
  void make_visible(const std::string& schema, const std::string& table);
  // For the next entity, in case a timeout or an error has interrupted `make_visible`.
  void attach_again_if_needed();
  // From now on, every table and view reads as it did in that snapshot.
  void read_as_of(std::int64_t snapshot);

  // Runs `write` in one transaction, which commits only while the run holds its lock. `folders` are where
  // `write` puts files, relative to the data path. If this throws, the commit may still have happened: the
  // landing's record says whether it did.
  void commit(const std::string& message, const LakeCommitExtraInfo& info,
              const std::vector<fs::path>& folders, const std::function<void()>& write);

  // Throws if the catalog was ever found to be older than the files, until an operator deletes the marker
  // file.
  void require_catalog_not_restored() const;

 private:
  void detect_restored_catalog();
  void record_newest_snapshot();
  void attach_visible_tables(Access access);
  void attach(const fs::path& data_path, Access access, const std::string& options = "");

  DuckDb& duckdb_;
  ControlConnection& control_;
  ConnectionString catalog_;
  fs::path data_path_;
  std::optional<VisibleTables> visible_;  // Empty if DuckDB sees every table.
  bool exists_ = false;
  bool must_attach_again_ = false;
  bool has_limited_row_groups_ = false;
};

}  // namespace freshet::loader
