// A table of the lake that a vault reads. It can be read as it was after each of its landings.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "lake/comment.h"
#include "lake/vaults.h"
#include "loader/duckdb/column_aliases.h"
#include "loader/ducklake/lake_table.h"
#include "loader/landing/schema_plan.h"

namespace freshet::loader {

class VaultStagingTable {
 public:
  VaultStagingTable(LakeTable table, std::map<std::string, std::string> column_comments,
                    std::vector<DatedSchemaChange> changes);

  // The table's current columns, without the metadata columns.
  [[nodiscard]] const SchemaPlan& schema() const { return schema_; }
  [[nodiscard]] const LakeTable& table() const { return schema_.table.value(); }
  [[nodiscard]] LakeComment comment_on(std::size_t index) const;

  // A column's current name in the lake, and then its earlier names.
  [[nodiscard]] const std::vector<std::string>& names_of(std::size_t index) const { return names_.at(index); }
  // Replaces each earlier name of a column with its current name. Other names are returned unchanged.
  [[nodiscard]] std::vector<std::string> current_names(std::vector<std::string> names) const;

  // The changes of one column's type by runs after `run`.
  [[nodiscard]] std::vector<DatedSchemaChange> type_changes(std::size_t index, RunId run) const;

  // For a column that was text in `landing` and has another type now: a query for a value that does not fit
  // that type, in the rows from after the run `seen`. Empty if the column was not text.
  [[nodiscard]] std::string unconvertible_text_sql(std::size_t index, const VaultSourceLanding& landing,
                                                   RunId seen) const;

  // The table's rows in a snapshot, with _load_id, _loaded_at and `version`. Of two rows of `landing`, the
  // later has the greater `version`. Rows that are kept as deleted are left out.
  [[nodiscard]] std::string rows_at(std::int64_t snapshot, const VaultSourceLanding& landing) const;

  // The same, without the `delete` and `truncate` rows of a change log.
  [[nodiscard]] std::string versions_at(std::int64_t snapshot, const VaultSourceLanding& landing) const;

  // The alias of _op, in a change log.
  [[nodiscard]] std::string operation() const {
    return column_alias(schema_.index_of(operation_column, "operation"));
  }

  // The columns that tell the rows of a change log apart. `fallback` if the source's table has no key.
  [[nodiscard]] ColumnIndexes row_identity(const VaultSourceLanding& landing,
                                           const ColumnIndexes& fallback) const;

  // From now on, every snapshot has the same `rows` of the table's current rows.
  void use_sample(DuckDb& duckdb, std::int64_t rows);

 private:
  [[nodiscard]] std::string cast_column_sql(std::size_t index, const std::string& type) const;
  [[nodiscard]] std::string snapshot_rows_sql(std::int64_t snapshot) const;
  [[nodiscard]] std::string version_sql(std::vector<std::string> names) const;

  SchemaPlan schema_;
  std::map<std::string, std::string> column_comments_;
  std::vector<DatedSchemaChange> changes_;  // Newest first.
  std::vector<std::vector<std::string>> names_;
  std::string sample_table_;  // Empty unless `use_sample` was called.
};

bool is_change_log(const VaultSourceLanding& landing);

}  // namespace freshet::loader
