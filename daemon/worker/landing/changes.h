// What a batch changes in its table. Each way of writing works that out in temporary tables, and touches
// nothing.
//
// So a dry run is a landing that stops here, and a batch that changes nothing makes no snapshot.
#pragma once

#include <map>
#include <optional>

#include "worker/landing/cursor.h"

namespace freshet::worker {

struct Changes {
  RowCounts rows;
  std::optional<std::string> to_delete;  // What follows DELETE FROM table AS t.
  std::string to_insert;        // A relation; with keep_deleted, it has _deleted_at. Empty for no rows.
  bool is_whole_batch = false;  // Then the batch's file can be added, if it has one.
};

// All that the ways of writing look at.
struct Extract {
  Duck& duck;
  Reader& reader;
  const Entity& entity;
  const Shape& shape;
  const Cursor* cursor;  // Null where the entity has none.
  Filter filter;         // By which the batch was read.
  Batch batch;
  bool is_backfill = false;
  Instant now;

  [[nodiscard]] bool table_is_empty() const { return !shape.table || shape.table->rows == 0; }

  // A source that has just been emptied, or is half way through a reload of its own, must not empty the lake.
  void refuse_if_empty(std::int64_t rows_found, const std::string& what) const;

  [[nodiscard]] Changes insert_all() const;
};

Changes plan_replace(const Extract& extract);
Changes plan_replace_partition(const Extract& extract);
// `added` is as `read_added_columns` gives it.
Changes plan_append(const Extract& extract, const std::map<std::string, RunId>& added);
Changes plan_merge(const Extract& extract);

// One row for each key, with `gone` where it is flagged as deleted. Throws if a key is NULL, or has no latest
// row.
std::string latest_rows(const Extract& extract);

// "a.c0 = b.c0 and a.c2 = b.c2"
std::string same(const Places& places, std::string_view a, std::string_view b, std::string_view equals = "=");

}  // namespace freshet::worker
