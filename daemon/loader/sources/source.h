// The interface of every kind of source: it describes an entity's columns, and hands its rows to DuckDB.
//
// A source must implement only `describe` and `read`. It need not speak SQL:
//   text_rows.h        reads rows that the source gives as text, one at a time
//   sql/sql_source.h   is the base of the SQL databases
// connectors/make_connector.cpp chooses the source for a load's `connection:`.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "config/model/lake_load.h"
#include "loader/duckdb/connection.h"
#include "loader/sources/column.h"
#include "loader/sources/row_filter.h"

namespace freshet::loader {

struct ReadRequest {
  const Entity& entity;
  const std::vector<ColumnMapping>& columns;
  RowFilter filter;  // A source may return more rows than this asks for, or ignore it.
  // The source may split the rows into parts, and hand them over at the same time from several threads.
  bool may_read_in_parallel = false;
  std::optional<std::int64_t> row_limit;  // No more rows will be used. A source may ignore this.
};

// Rows of a source, as a relation that DuckDB can select from. Its columns are c0, c1, and so on.
struct SourceRows {
  DuckDb& duckdb;
  std::string relation;
  std::vector<std::string> types;
  int part = 0;
};

// It must select from the relation exactly once, because the rows are streamed.
using RowsConsumer = std::function<void(const SourceRows&)>;

// What the write modes and the schema policy must know about a kind of source.
struct SourceTraits {
  // A segment is a named set of rows that is always read whole, such as a file. This column holds the name of
  // each row's segment. A segment that is read again replaces its own rows. If two segments have the same key
  // and there is no cursor, the segment whose name sorts last wins. Empty if the source has no segments.
  std::string segment_column;
  std::string segment_name_in_messages;  // Such as "file".
  // A column may be absent from one read and present in the next.
  bool has_optional_columns = false;
  // The source may treat two spellings, such as `k7` and `K7`, as the same key.
  bool has_collations = false;
  // Reading the cursor of every row costs little, so each run with a numeric cursor can look for late rows.
  bool can_scan_cursors = true;
  // A deleted row may go without ever showing its flag. If `count_rows` then shows too few rows, a merge
  // compares all keys.
  bool may_forget_deletes = false;

  [[nodiscard]] bool has_segments() const { return !segment_column.empty(); }
};

struct SourceTable {
  std::vector<std::string> name;  // In parts: {"public", "orders"}.
  std::vector<std::string> key;
};

// What the source itself enforces in a table.
struct SourceConstraints {
  struct ForeignKey {
    std::string column;
    std::vector<std::string> table;
    std::string key;  // Empty for that table's primary key.
  };

  std::vector<std::string> not_null;
  std::vector<std::vector<std::string>> unique;  // Without the primary key.
  std::vector<ForeignKey> foreign_keys;          // Only those of one column.
};

// What the source's owners have written about a table.
struct SourceComments {
  std::string table;
  std::map<std::string, std::string> columns;
};

// A transaction that is open at the source. It may still commit rows whose cursor is in the past.
struct OpenTransaction {
  std::optional<Duration> age;  // Empty if the account may not see when the transaction began.
};

// One is opened for each entity, unless the last `can_read_another_entity`. It stays connected until it is
// destroyed. It throws the errors of reporting/errors.h.
class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  // Fills in what the load file may leave to the source's metadata, such as the key. It is called first.
  virtual void complete_entity(Entity& /*entity*/) {}

  // All of the entity's columns. A column that the load file excludes needs only its name.
  virtual std::vector<SourceColumn> describe(const Entity& entity) = 0;

  // It is called after `describe`, and may be called several times.
  virtual void read(DuckDb& duckdb, const ReadRequest& request, const RowsConsumer& consume) = 0;

  // Throws `configuration_error` if the account may not read these columns, and `describe` did not notice.
  // With no columns, it must be able to read any one. It reads no rows.
  virtual void require_access(const Entity& /*entity*/, const std::vector<ColumnMapping>& /*columns*/) {}

  [[nodiscard]] virtual SourceTraits traits() const { return {}; }

  // Whether the next entity can use this source too, now that one has been read without an error.
  [[nodiscard]] virtual bool can_read_another_entity() const { return false; }
  // If the source has segments: those that `read` returns. It is called after `describe`.
  [[nodiscard]] virtual std::vector<std::string> segments_to_read() const { return {}; }

  // For `freshet lake discover`.
  virtual std::vector<SourceTable> list_tables() { return {}; }
  virtual SourceConstraints list_constraints(const SourceTable& /*table*/) { return {}; }
  virtual SourceComments read_comments(const SourceTable& /*table*/) { return {}; }

  // From now on, every `read` sees the source as it is at this moment. It is called after every entity has
  // been described, and only if the kind of connection `has_snapshots`.
  virtual void begin_snapshot() { throw std::logic_error{"this source has no snapshots"}; }

  // Nothing if the source cannot count an entity's rows without reading them.
  virtual std::optional<std::int64_t> count_rows(const Entity& /*entity*/) { return std::nullopt; }

  // The time at the source: the instant if `has_time_zone`, and otherwise what its wall clock reads. By
  // default, this host's clock is used.
  virtual Instant now(bool has_time_zone);

  // Empty if none is open, or if the source cannot tell. It is called after `describe` and before `read`.
  virtual std::optional<OpenTransaction> oldest_open_transaction() { return std::nullopt; }

  // The instant up to which a read that starts after `began` reflects the original data. On a replica, that
  // is earlier than `began`. Throws UnknownReplicaLag if a replica cannot tell. It is called before `read`.
  virtual Instant current_as_of(Instant began) { return began; }
  // Runs a query in the source's own language, and returns at most two rows. A time is in ISO 8601, with its
  // offset if the source knows that. It is called before `read`.
  virtual std::vector<TextRow> first_rows(const std::string& query);
  // An entity with fewer rows, in which `column` still has its greatest value, and its greatest value up to
  // `latest`. `latest` is what a wall clock reads, if the column has no zone. It is called before `read`.
  virtual Entity narrow_to_newest_values(const Entity& entity, const SourceColumn& /*column*/,
                                         Instant /*latest*/) {
    return entity;
  }
  // The count and the sum of the values below `bound` in a column of whole numbers, computed at the source.
  // Empty if the source cannot compute them. The caller then reads all values of the column.
  virtual TextRow count_and_sum_below(DuckDb& /*duckdb*/, const Entity& /*entity*/,
                                      const SourceColumn& /*column*/, const std::string& /*bound*/) {
    return {};
  }
};

// For a source whose time zone is unknown: the current time in UTC or in this host's zone, whichever reads
// earlier. A watermark that is too early only makes the next run read more.
Instant earlier_of_utc_and_local_time();

}  // namespace freshet::loader
