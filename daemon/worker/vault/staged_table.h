// A table that a vault reads, as its landings left it.
#pragma once

#include "control/comment.h"
#include "control/vaults.h"
#include "worker/landing/shape.h"

namespace freshet::worker {

class StagedTable {
 public:
  StagedTable(LakeTable table, std::map<std::string, std::string> column_comments);

  // Its own columns, as they are now, with none of the metadata that every table has.
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] const LakeTable& table() const { return shape_.table.value(); }
  [[nodiscard]] Comment comment_on(std::size_t place) const;

  // Its rows in a snapshot: the shape's columns, with _load_id, _loaded_at, and `version`, by which the later
  // of two rows of `landing` is the greater. Those that are kept as deleted are left out.
  [[nodiscard]] std::string rows_at(std::int64_t snapshot, const SourceLanding& landing) const;

  // Of those, the ones that say what a row holds. In a log of changes, a delete does not.
  [[nodiscard]] std::string versions_at(std::int64_t snapshot, const SourceLanding& landing) const;

  // The column _op, in a log of changes.
  [[nodiscard]] std::string operation() const { return at(shape_.place_of(operation_column, "operation")); }

 private:
  [[nodiscard]] std::string version_by(const std::vector<std::string>& names) const;

  Shape shape_;
  std::map<std::string, std::string> column_comments_;
};

bool is_a_log_of_changes(const SourceLanding& landing);

}  // namespace freshet::worker
