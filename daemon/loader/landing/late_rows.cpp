#include "loader/landing/late_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "loader/duckdb/column_aliases.h"
#include "loader/duckdb/connection.h"
#include "loader/duckdb/sql_text.h"
#include "loader/duckdb/types.h"
#include "loader/landing/batch.h"
#include "loader/reporting/log.h"
#include "loader/sources/column.h"

namespace freshet::loader {
namespace {

struct LateRows {
  std::string
      reread_from;  // The cursor value from which the source must be read again. Empty to read all of it.
  bool cursor_restarted = false;
};

bool holds_whole_numbers(const std::string& type) { return is_integer_type(type) || type.ends_with(",0)"); }

class LateRowFinder {
 public:
  LateRowFinder(const WriteModeInput& input, const Cursor& cursor, const std::string& watermark,
                RunId last_restart)
      : input_{input},
        duckdb_{input.duckdb},
        cursor_{cursor},
        watermark_{watermark},
        order_sql_{cursor.order_sql()},
        is_append_{input.entity.write == Entity::Write::append},
        is_merge_{input.entity.write == Entity::Write::merge},
        stored_rows_{fmt::format("(from {} where _load_id >= {})", input.schema.stored_rows_sql(),
                                 is_append_ ? run_id_number(last_restart) : 0)},
        key_{input.schema.indexes_of(input.entity.primary_key, "primary_key")} {}

  std::optional<LateRows> find(Source& source) const {
    const bool watermark_is_above_all_rows = duckdb_.count(with_cursor_values(input_.batch.relation)) == 0;
    if (watermark_is_above_all_rows || (rows_at_watermark_were_replaced() && source_reads_are_repeatable())) {
      // For a merge, reading everything again only costs time. An append would land each changed row twice.
      if (!is_append_) return LateRows{};
      if (all_rows_were_replaced()) return LateRows{.cursor_restarted = true};
    } else if (count_and_sum_match(source)) {
      return std::nullopt;
    }
    const std::string scanned = read_all_cursors();
    duckdb_.create_temp_table("lacking", missing_cursors_sql(scanned));
    // If the source's greatest cursor is below the watermark, the watermark is lowered to it.
    const auto reread_from =
        duckdb_
            .query(fmt::format("select min({}) from (select cursor_value from lacking union "
                               "all select max({}) from {}) as candidates (c0) where c0 < {}",
                               cast_to_whole_number_sql(0), order_sql_, scanned, watermark_))
            .at(0)
            .at(0);
    return reread_from ? std::optional{LateRows{*reread_from}} : std::nullopt;
  }

 private:
  [[nodiscard]] std::string with_cursor_values(const std::string& rows) const {
    return fmt::format("(select *, {0} as cursor_value from {1} where {0} is not null)", order_sql_, rows);
  }

  // Whether the lake's row `s` and the source's row `b` are the same row. One column may differ, because the
  // row may have been updated or have a computed column. Two rows that only share a number differ in several.
  // A NULL in the lake does not count, because its column may have been added later.
  [[nodiscard]] std::string same_row_sql() const {
    ColumnIndexes values = input_.schema.all_indexes();
    std::erase_if(values, [this](std::size_t index) {
      return std::ranges::count(cursor_.indexes(), index) + std::ranges::count(key_, index) > 0;
    });
    const std::string differing = join_mapped(values, "", [](std::size_t index) {
      return fmt::format(" + ({0} is not null and {0} is distinct from {1})::int", column_alias(index, "s"),
                         column_alias(index, "b"));
    });
    const std::string is_alike = fmt::format("0{} < {}", differing, values.size() == 1 ? 1 : 2);
    if (key_.empty()) return "s.cursor_value = b.cursor_value and " + is_alike;
    return fmt::format("{} and (s.cursor_value < b.cursor_value or {})", columns_equal_sql(key_, "s", "b"),
                       is_alike);
  }

  [[nodiscard]] bool have_no_row_in_common(const std::string& stored, const std::string& read) const {
    return duckdb_.count(fmt::format("(from {} as s semi join {} as b on {} limit 1)",
                                     with_cursor_values(stored), with_cursor_values(read), same_row_sql())) ==
           0;
  }

  // After a sequence has restarted, the same numbers belong to other rows, and a count does not show that.
  [[nodiscard]] bool rows_at_watermark_were_replaced() const {
    return duckdb_.store_rows("at_watermark",
                              fmt::format("from {} where {} and {} is not null", stored_rows_,
                                          to_sql(input_.filter, input_.schema.columns), order_sql_)) > 0 &&
           have_no_row_in_common("at_watermark", input_.batch.relation);
  }

  // False if a view or a query has a column such as now().
  [[nodiscard]] bool source_reads_are_repeatable() const {
    const Batch again = input_.reader->into_table("again", input_.schema.columns, input_.filter);
    return duckdb_.count(fmt::format("(from {} intersect from {})", again.relation, input_.batch.relation)) >
           0;
  }

  [[nodiscard]] bool all_rows_were_replaced() const {
    const Batch all = input_.reader->into_table("everything", input_.schema.columns, {});
    return all.rows > 0 && have_no_row_in_common(stored_rows_, all.relation);
  }

  // This costs the source one scan of an index, and sends no rows.
  [[nodiscard]] bool count_and_sum_match(Source& source) const {
    const std::size_t index = cursor_.indexes().front();
    const ColumnMapping& column = input_.schema.columns[index];
    if (cursor_.indexes().size() > 1 || !holds_whole_numbers(column.source.type) ||
        !holds_whole_numbers(column.type))
      return false;
    // If a stored row is also in the batch, its cursor at the source is no longer below the watermark.
    const std::string moved =
        is_merge_ ? fmt::format("anti join {} using ({})", input_.batch.relation, column_aliases(key_)) : "";
    return source.count_and_sum_below(duckdb_, input_.entity, column.source, watermark_) ==
           duckdb_
               .query(fmt::format("select count(*), sum({0}) from {1} {2} where {0} < {3}",
                                  column_alias(index), stored_rows_, moved, watermark_))
               .at(0);
  }

  [[nodiscard]] std::string missing_cursors_sql(const std::string& scanned) const {
    if (!is_merge_)
      return fmt::format("select {0} as cursor_value from {1} except all select {0} from {2}", order_sql_,
                         scanned, stored_rows_);
    return fmt::format(R"(
        select b.cursor_value
        from (select {0}, max({1}) as cursor_value, arg_max({2}, {1}) as gone from {3} group by all) as b
        left join (select *, {1} as cursor_value from {4}) as s on {5}
        where case when s._load_id is null then not b.gone else s.cursor_value is distinct from b.cursor_value end)",
                       column_aliases(key_), order_sql_, is_flagged_deleted_sql(input_), scanned,
                       stored_rows_, columns_equal_sql(key_, "b", "s"));
  }

  // Reads the cursor of every row at the source, with the key and the delete flag if they are needed. The
  // columns have the same aliases as in the batch.
  [[nodiscard]] std::string read_all_cursors() const {
    std::set<std::size_t> indexes{cursor_.indexes().begin(), cursor_.indexes().end()};
    if (is_merge_) indexes.insert(key_.begin(), key_.end());
    if (const DeleteDetection& deletes = input_.entity.deletes; deletes.by == DeleteDetection::By::flag)
      indexes.insert(input_.schema.index_of(deletes.flag, "flag for deletes"));
    std::vector<ColumnMapping> columns;
    for (const std::size_t index : indexes) columns.push_back(input_.schema.columns[index]);
    const Batch scanned = input_.reader->into_table("cursors", columns, {});
    return fmt::format("(from {} as scanned ({}))", scanned.relation,
                       column_aliases({indexes.begin(), indexes.end()}));
  }

  const WriteModeInput& input_;
  DuckDb& duckdb_;
  const Cursor& cursor_;
  const std::string& watermark_;
  std::string order_sql_;
  bool is_append_;
  bool is_merge_;
  std::string stored_rows_;
  ColumnIndexes key_;
};

// For an append whose batch was read again: a row that has only changed since it landed must not land twice.
void keep_only_late_rows(const WriteModeInput& input, const Cursor& cursor, const std::string& watermark) {
  const std::string& rows = input.batch.relation;
  const std::string has_landed = fmt::format(
      "{0} < {1} and {0} not in (select cursor_value from lacking where cursor_value is not null)",
      cursor.order_sql(), watermark);
  if (input.duckdb.expects_wide_rows()) {
    input.duckdb.store_rows(rows, fmt::format("from {} where ({}) is not true", rows, has_landed));
  } else {
    input.duckdb.execute(fmt::format("delete from {} where {}", rows, has_landed));
  }
}

}  // namespace

void recover_late_rows(const WriteModeInput& input, PendingLanding& landing, const Cursor& cursor,
                       Source& source, RunId last_restart, const std::function<void()>& read_batch) {
  const std::string watermark = landing.state_after.watermark;
  const auto late = LateRowFinder{input, cursor, watermark, last_restart}.find(source);
  if (!late) return;
  log_line(fmt::format("{}: the source has changed below the watermark, {}, so it is read again from {}",
                       input.entity.name, watermark,
                       late->reread_from.empty() ? "the start" : late->reread_from));
  landing.state_after.watermark = late->reread_from;
  landing.cursor_restarted = late->cursor_restarted;
  read_batch();
  if (input.entity.write == Entity::Write::append && !late->cursor_restarted)
    keep_only_late_rows(input, cursor, watermark);
}

}  // namespace freshet::loader
