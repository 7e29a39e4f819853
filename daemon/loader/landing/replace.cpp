#include <fmt/core.h>

#include "loader/duckdb/column_aliases.h"
#include "loader/duckdb/connection.h"
#include "loader/duckdb/sql_text.h"
#include "loader/duckdb/types.h"
#include "loader/landing/batch.h"
#include "loader/landing/schema_plan.h"
#include "loader/landing/wide_rows.h"
#include "loader/landing/write_modes.h"
#include "loader/reporting/errors.h"
#include "loader/sources/column.h"
#include "loader/sources/row_filter.h"

namespace freshet::loader {
namespace {

// With more partitions than this, one full read is easier for the source than a long filter.
constexpr std::size_t max_partitions_in_filter = 200;

class PartitionReplacer {
 public:
  PartitionReplacer(const WriteModeInput& input, const std::string& column)
      : input_{input},
        duckdb_{input.duckdb},
        index_{input.schema.index_of(column, "partition_by")},
        column_{input.schema.columns[index_]},
        partition_sql_{partition_of(column_alias(index_))},
        columns_{comparable_columns_sql(duckdb_, input.schema.all_indexes(), {index_})},
        stored_rows_{input.schema.stored_rows_sql()} {
    if (!is_time_type(column_.type) && !is_integer_type(column_.type) && column_.type != "VARCHAR")
      throw configuration_error(
          fmt::format("its partition_by, {}, is a {}; a partition is a day, a whole number or a text",
                      column_.name, column_.type));
  }

  RowChanges plan() {
    if (input_.filter.empty())
      return input_.table_is_empty() ? input_.insert_all() : replace(input_.batch.relation, stored_rows_);
    if (input_.is_backfill) return plan_replace_backfill_day(input_);

    find_affected_partitions();
    const std::vector<TextRow> touched = duckdb_.query(fmt::format(
        "select {} from touched limit {}", is_time_type(column_.type) ? "p - date '1970-01-01'" : "p",
        max_partitions_in_filter + 1));
    if (touched.empty()) return {};
    const Batch whole = read_partitions(filter_for_partitions(touched));
    RowChanges changes =
        replace(rows_in_partitions(whole.relation, "touched"), rows_in_partitions(stored_rows_, "touched"));
    changes.rows.read = whole.rows;
    return changes;
  }

  RowChanges plan_segments() {
    const std::string stored =
        fmt::format("(from {} where {})", stored_rows_, to_sql(input_.filter, input_.schema.columns));
    if (input_.table_is_empty() || duckdb_.count(stored) == 0) return input_.insert_all();
    RowChanges changes = replace(input_.batch.relation, stored);
    const TextRow worst =
        duckdb_
            .query(fmt::format(R"(
        select {0}, count(*) filter (is_old) as before, count(*) filter (not is_old) as after
        from (select {0}, true as is_old from {1} union all select {0}, false from {2})
        group by {0} order by before >= {3} desc, after / before limit 1)",
                               partition_sql_, stored, input_.batch.relation, min_rows_for_drop_limit))
            .at(0);
    changes.largest_partial_drop = {
        fmt::format("the {} {}", input_.source_traits.segment_name_in_messages, worst[0].value()),
        std::stoll(worst[1].value()), std::stoll(worst[2].value())};
    return changes;
  }

 private:
  // A time is partitioned by its day.
  [[nodiscard]] std::string partition_of(const std::string& value) const {
    return is_time_type(column_.type) ? value + "::date" : value;
  }

  [[nodiscard]] std::string rows_in_partitions(const std::string& rows, const std::string& partitions) const {
    return fmt::format("(from {} semi join {} on {} is not distinct from p)", rows, partitions,
                       partition_sql_);
  }

  // Finds the partitions that a changed row is in, or has left. A deleted row shows only in its partition's
  // count.
  void find_affected_partitions() {
    const std::string& batch = input_.batch.relation;
    const Batch all = input_.reader->into_table("partition_values", {column_}, {});
    input_.refuse_if_empty(all.rows, "a count of its partitions");
    duckdb_.create_temp_table("counted", fmt::format("select {} as p, count(*) from {} group by 1",
                                                     partition_of(column_alias(0)), all.relation));
    const std::string counts =
        fmt::format("(select {} as p, count(*) from {} group by 1)", partition_sql_, stored_rows_);
    std::string other_partitions =
        fmt::format("select p from (({0} except from counted) union (from counted except {0}))", counts);
    if (!input_.entity.primary_key.empty()) {
      const ColumnIndexes key = input_.schema.indexes_of(input_.entity.primary_key, "primary_key");
      other_partitions +=
          fmt::format(" union select {0} from {1} as s join {2} as b on {3} where {0} is distinct from {4}",
                      partition_of(column_alias(index_, "s")), stored_rows_, batch,
                      columns_equal_sql(key, "s", "b"), partition_of(column_alias(index_, "b")));
    }
    // The source has the right version of each quarantined row, so its partition is read again.
    if (!input_.quarantined_rows.empty())
      other_partitions += fmt::format(" union select {} from {}", partition_sql_, input_.quarantined_rows);
    duckdb_.create_temp_table("touched",
                              fmt::format("select {0} as p from (select {2} from {1} except all select {2} "
                                          "from (from {3} where {4})) union ({5})",
                                          partition_sql_, batch, columns_, stored_rows_,
                                          to_sql(input_.filter, input_.schema.columns), other_partitions));
  }

  // A filter can miss a value that the source has, for example when a driver sends text in another encoding.
  // So if a partition that was just counted comes back empty, everything is read with no filter.
  [[nodiscard]] Batch read_partitions(const RowFilter& filter) const {
    const std::string name = duckdb_.unique_name("whole");
    Batch whole = input_.reader->into_table(name, input_.schema.columns, filter);
    const std::string missed =
        fmt::format("((select p from counted intersect select p from touched) except select {} from {})",
                    partition_sql_, whole.relation);
    return filter.empty() || duckdb_.count(missed) == 0
               ? whole
               : input_.reader->into_table(name, input_.schema.columns, {});
  }

  [[nodiscard]] RowFilter filter_for_partitions(const std::vector<TextRow>& partitions) const {
    RowFilter filter;
    for (const TextRow& partition : partitions) {
      if (!partition[0] || !is_time_type(column_.type)) {
        filter.push_back({.column = index_, .equals = partition[0]});
        continue;
      }
      // Some sources do not accept a day before the year 1000, or after 9998.
      const std::int64_t day = std::stoll(*partition[0]);
      if (day < -354'000 || day > 2'932'000) return {};
      filter.push_back({index_, Instant{day * 24h}, Instant{(day + 1) * 24h}});
    }
    return partitions.size() > max_partitions_in_filter ? RowFilter{} : filter;
  }

  [[nodiscard]] std::string target_column_sql() const { return "t." + quote_identifier(column_.name); }

  // Replaces only the partitions in which `rows` and `stored` differ.
  RowChanges replace(const std::string& rows, const std::string& stored) {
    const std::string changed = duckdb_.unique_name("changed");
    duckdb_.create_temp_table(changed, fmt::format(R"(
        select distinct {0} as p
        from (select {1}, 1 as side from {2} union all select {1}, -1 from {3})
        group by {4} having sum(side) <> 0)",
                                                   partition_sql_, columns_, rows, stored,
                                                   column_aliases(input_.schema.all_indexes())));
    RowChanges changes{.rows = {.inserted = duckdb_.count(rows_in_partitions(rows, changed)),
                                .deleted = duckdb_.count(rows_in_partitions(stored, changed))}};
    if (changes.rows.inserted > 0) changes.rows_to_insert = rows_in_partitions(rows, changed);
    if (changes.rows.deleted > 0)
      changes.delete_clause = fmt::format("using {} as changed where {} is not distinct from changed.p",
                                          changed, partition_of(target_column_sql()));
    return changes;
  }

  const WriteModeInput& input_;
  DuckDb& duckdb_;
  std::size_t index_;
  const ColumnMapping& column_;
  std::string partition_sql_;
  std::string columns_;
  std::string stored_rows_;
};

}  // namespace

// Sums of hashes are cheap, and show most differences. If the sums are equal, the rows are compared.
bool have_same_rows(DuckDb& duckdb, const std::string& columns, const std::string& a, const std::string& b) {
  const auto comparable = [&](const std::string& rows) {
    const std::string values = fmt::format("select {} from {}", columns, rows);
    return duckdb.expects_wide_rows() ? "select sha256(columns(*)::varchar) from (" + values + ")" : values;
  };
  return duckdb.count(fmt::format(
             "(select 1 where (select sum(hash({0})) from {1}) = (select sum(hash({0})) from {2}))", columns,
             a, b)) == 1 &&
         duckdb.count(fmt::format("({} except all {} limit 1)", comparable(a), comparable(b))) == 0;
}

RowChanges plan_replace(const WriteModeInput& input) {
  RowChanges changes = input.insert_all();
  if (input.table_is_empty()) return changes;
  changes.rows.deleted = input.schema.table->rows;
  changes.delete_clause = "";
  // A stored row that fails a new quarantine check must be found, although the source has not changed.
  const bool may_be_the_same =
      input.batch.rows == changes.rows.deleted && !input.entity.has_quarantine_check();
  return may_be_the_same && have_same_rows(input.duckdb, column_aliases(input.schema.all_indexes()),
                                           input.batch.relation, input.schema.stored_rows_sql())
             ? RowChanges{}
             : changes;
}

// The day is in the load's time zone, so it may not be a day of UTC.
RowChanges plan_replace_backfill_day(const WriteModeInput& input) {
  const SchemaPlan& schema = input.schema;
  // A source may purge its oldest rows, and an append must keep them. So older rows than the batch has are
  // not replaced.
  const std::string is_not_purged =
      input.entity.write == Entity::Write::append
          ? fmt::format("{0} >= (select min({0}) from {1})", input.order_sql, input.batch.relation)
          : "true";
  const std::string stored = fmt::format("(from {} where {} and {})", schema.stored_rows_sql(),
                                         to_sql(input.filter, schema.columns), is_not_purged);
  RowChanges changes = input.insert_all();
  changes.rows.deleted = input.duckdb.count(stored);
  if (changes.rows.deleted == 0) return changes;
  if (changes.rows.deleted == changes.rows.inserted &&
      have_same_rows(input.duckdb, column_aliases(schema.all_indexes()), input.batch.relation, stored))
    return {};
  ColumnIndexes times;
  for (const ColumnPredicate& day : input.filter) times.push_back(day.column);
  const std::string day_table = input.duckdb.unique_name("times_of_the_day");
  input.duckdb.create_temp_table(day_table,
                                 fmt::format("select distinct {} from {}", column_aliases(times), stored));
  changes.delete_clause =
      "using " + day_table + " as day where " + join_mapped(times, " and ", [&schema](std::size_t index) {
        return fmt::format("t.{} is not distinct from {}", quote_identifier(schema.columns[index].name),
                           column_alias(index, "day"));
      });
  changes.largest_partial_drop = {"the day", changes.rows.deleted, changes.rows.inserted, false};
  return changes;
}

RowChanges plan_replace_partition(const WriteModeInput& input) {
  return PartitionReplacer{input, input.entity.partition_by}.plan();
}

RowChanges plan_replace_segments(const WriteModeInput& input) {
  return PartitionReplacer{input, input.source_traits.segment_column}.plan_segments();
}

}  // namespace freshet::loader
