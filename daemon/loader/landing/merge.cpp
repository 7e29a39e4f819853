#include <fmt/core.h>

#include <tuple>

#include "loader/duckdb/column_aliases.h"
#include "loader/duckdb/connection.h"
#include "loader/duckdb/sql_text.h"
#include "loader/duckdb/types.h"
#include "loader/landing/batch.h"
#include "loader/landing/collation_equal_keys.h"
#include "loader/landing/wide_rows.h"
#include "loader/landing/write_modes.h"
#include "loader/reporting/errors.h"
#include "loader/sources/column.h"
#include "text/messages.h"
#include "text/strings.h"

namespace freshet::loader {
namespace {

// The first key that is NULL, or that occurs more than once in `rows`.
std::optional<TextRow> find_bad_key(const WriteModeInput& input, const ColumnIndexes& key,
                                    const std::string& rows) {
  const std::string has_null =
      join_mapped(key, " or ", [](std::size_t index) { return column_alias(index) + " is null"; });
  const std::vector<TextRow> found = input.duckdb.query(
      fmt::format("select {}, {} as has_null, count(*) from {} group by {} having "
                  "count(*) > 1 or has_null order by has_null desc limit 1",
                  input.schema.public_values_text_sql(key), has_null, rows, column_aliases(key)));
  return found.empty() ? std::nullopt : std::optional{found.front()};
}

class MergePlanner {
 public:
  MergePlanner(const WriteModeInput& input, std::string latest)
      : input_{input},
        entity_{input.entity},
        duckdb_{input.duckdb},
        key_{input.schema.indexes_of(entity_.primary_key, "primary_key")},
        stored_rows_{input.schema.stored_rows_sql()},
        latest_rows_{std::move(latest)},
        changed_rows_{input.duckdb.unique_name("fresh")} {}

  RowChanges plan() {
    const bool reads_everything = input_.filter.empty();
    RowChanges changes = plan_for(reads_everything ? latest_rows_ : with_quarantined_rows());
    if (reads_everything) changes.all_source_rows = "(from " + latest_rows_ + " where not gone)";
    return changes;
  }

  RowChanges plan_from_changes(bool was_truncated) {
    const std::int64_t changed = collect_changed_rows(was_truncated ? latest_rows_ : with_quarantined_rows());
    return changed + (was_truncated ? collect_rows_missing_from(latest_rows_) : 0) == 0 ? RowChanges{}
                                                                                        : to_changes();
  }

 private:
  RowChanges plan_for(const std::string& rows) {
    if (input_.table_is_empty() && rows == latest_rows_ &&
        duckdb_.count(latest_rows_ + " where not gone") == input_.batch.rows) {
      RowChanges all = input_.insert_all();
      if (entity_.keep_deleted && !all.rows_to_insert.empty())
        all.rows_to_insert =
            fmt::format("(select *, null::timestamptz as _deleted_at from {})", all.rows_to_insert);
      return all;
    }
    const std::int64_t changed = collect_changed_rows(rows);
    return changed + collect_deleted_rows() == 0 ? RowChanges{} : to_changes();
  }

  // A quarantined row is offered again, unless the batch has its key or its segment. Among segments, the
  // later version wins.
  [[nodiscard]] std::string with_quarantined_rows() const {
    if (input_.quarantined_rows.empty()) return latest_rows_;
    const bool has_segments = input_.source_traits.has_segments();
    return fmt::format(R"((
        select * exclude (was_read)
        from (select {0}, gone, true as was_read from {1} union all select {0}, false, false from {2} where not {3})
        qualify row_number() over (partition by {4} order by {5}was_read desc) = 1))",
                       column_aliases(input_.schema.all_indexes()), latest_rows_, input_.quarantined_rows,
                       has_segments ? to_sql(input_.filter, input_.schema.columns) : "false",
                       column_aliases(key_), has_segments ? input_.order_sql + " desc nulls last, " : "");
  }

  RowChanges to_changes() {
    const TextRow counts = duckdb_
                               .query(R"(
        select count(*) filter (not existed), count(*) filter (existed and (was_gone or not gone)),
               count(*) filter (existed and gone and not was_gone)
        from )" + changed_rows_)
                               .at(0);
    RowChanges changes{.rows = {.inserted = std::stoll(*counts[0]),
                                .updated = std::stoll(*counts[1]),
                                .deleted = std::stoll(*counts[2])}};
    if (changes.rows.updated + changes.rows.deleted > 0) {
      changes.delete_clause =
          "using " + changed_rows_ + " as fresh where fresh.existed and " +
          join_mapped(key_, " and ", [this](std::size_t index) {
            return fmt::format("t.{} = {}", quote_identifier(input_.schema.columns[index].name),
                               column_alias(index, "fresh"));
          });
    }
    if (entity_.keep_deleted) {
      changes.rows_to_insert = fmt::format(
          "(select *, case when gone then coalesce(gone_at, {}::timestamptz) end as _deleted_at from {})",
          quote_literal(timestamp_text(input_.now)), changed_rows_with_values());
    } else if (changes.rows.inserted + changes.rows.updated > 0) {
      changes.rows_to_insert = "(from " + changed_rows_with_values() + " where not gone)";
    }
    return changes;
  }

  // Only a row that differs is written again.
  std::int64_t collect_changed_rows(const std::string& rows) {
    const ColumnIndexes all = input_.schema.all_indexes();
    // A backfill, or an old file that has changed, brings versions that must not replace later ones.
    const bool ordered = (input_.is_backfill || input_.source_traits.has_segments()) &&
                         !input_.order_sql.empty() && !input_.filter.empty();
    const std::string order = ordered ? input_.order_sql : "0";
    const std::string compared = comparable_columns_sql(duckdb_, all, key_);
    const std::string stored = fmt::format(R"((
        select {}, version, _load_id, _deleted_at from (select *, {} as version from {} semi join {} using ({}))))",
                                           compared, order, stored_rows_, rows, column_aliases(key_));
    // A table that was appended to, or merged by another key, may have a key several times.
    const std::string copies =
        input_.settings_changed
            ? fmt::format(
                  "count(*) over (partition by {0}) as copies from {1} qualify row_number() over "
                  "(partition by {0}) = 1",
                  column_aliases(key_), stored)
            : "1 as copies from " + stored;
    offered_rows_ = rows;
    return duckdb_.create_temp_table(
        changed_rows_,
        fmt::format(R"(
        select {0}, b.gone, s._load_id is not null as existed, {4} and s._deleted_at is not null as was_gone,
               s._deleted_at as gone_at, true as was_offered
        from (select {7}, gone, version from (select *, {5} as version from {1})) as b
        left join (select *, {2}) as s on {3}
        where case when s._load_id is null then {4} or not b.gone
                   when s.copies > 1 then true
                   when s.version > b.version then false
                   when b.gone and not {4} then true
                   else b.gone <> (s._deleted_at is not null) or not ({6}) end)",
                    column_aliases(duckdb_.expects_wide_rows() ? key_ : all, "b"), rows, copies,
                    columns_equal_sql(key_, "b", "s"), entity_.keep_deleted, order,
                    columns_equal_sql(input_.compared_columns(), "b", "s", "is not distinct from"),
                    compared));
  }

  // Of wide rows, only the keys were collected. Their values are fetched now, before the commit deletes any.
  std::string changed_rows_with_values() {
    if (!duckdb_.expects_wide_rows()) return changed_rows_;
    const ColumnIndexes all = input_.schema.all_indexes();
    std::string rows = fmt::format(
        "select {}, c.gone, c.gone_at from {} as b join {} as c on {} and c.was_offered",
        column_aliases(all, "b"), offered_rows_, changed_rows_, columns_equal_sql(key_, "b", "c"));
    if (entity_.keep_deleted)
      rows += fmt::format(R"(
          union all
          select {}, true, null from {} semi join (from {} where not was_offered) using ({}) where _deleted_at is null)",
                          column_aliases(all), stored_rows_, changed_rows_, column_aliases(key_));
    std::string name = duckdb_.unique_name("with_values");
    duckdb_.store_rows(name, rows);
    return name;
  }

  std::int64_t collect_deleted_rows() {
    const bool is_full =
        entity_.extract != Entity::Extract::incremental && entity_.deletes.by != DeleteDetection::By::never;
    const bool scans = (entity_.deletes.by == DeleteDetection::By::scan || input_.scans_keys) &&
                       !(input_.is_backfill && !input_.filter.empty());
    // The key of a rejected row cannot be trusted. Its absence from the batch must not count as a delete.
    if (input_.table_is_empty() || input_.has_rejected_rows) return 0;
    if (!is_full && !scans)
      return entity_.extract == Entity::Extract::incremental && input_.source_traits.has_collations
                 ? collect_keys_equal_by_collation()
                 : 0;

    std::string keys = latest_rows_;
    if (input_.filter.empty()) {
      if (!input_.may_be_empty) input_.refuse_if_empty(input_.batch.rows, "a read of all its rows");
    } else {
      std::vector<ColumnMapping> columns;
      for (const std::size_t index : key_) columns.push_back(input_.schema.columns[index]);
      const Batch scanned = input_.reader->into_table("scanned", columns, {});
      input_.refuse_if_empty(scanned.rows, "the scan of its keys");
      // A key in the batch has been handled already, even if the source has deleted it since.
      keys = fmt::format("(select {} from {} union all from scanned)", column_aliases(key_), latest_rows_);
      if (!input_.quarantined_rows.empty())  // Some of them may have been deleted at the source.
        duckdb_.execute(fmt::format("delete from {} as changed where not exists (from {} as known where {})",
                                    changed_rows_, keys, columns_equal_sql(key_, "changed", "known")));
    }
    return collect_rows_missing_from(keys);
  }

  std::int64_t collect_keys_equal_by_collation() {
    const auto keys = find_keys_equal_by_collation(input_, latest_rows_);
    return keys ? collect_as_deleted("semi join " + *keys) : 0;
  }

  std::int64_t collect_rows_missing_from(const std::string& keys) {
    return collect_as_deleted("anti join " + keys);
  }

  // `join` chooses the rows by their keys.
  std::int64_t collect_as_deleted(const std::string& join) {
    // Without keep_deleted, only the key of a deleted row is needed.
    const ColumnIndexes kept =
        entity_.keep_deleted && !duckdb_.expects_wide_rows() ? input_.schema.all_indexes() : key_;
    return duckdb_.execute(fmt::format(R"(
        insert into {} by name
        select {}, true as gone, true as existed, false as was_gone, false as was_offered
        from {} {} using ({})
        where _deleted_at is null or not {})",
                                       changed_rows_, column_aliases(kept), stored_rows_, join,
                                       column_aliases(key_), entity_.keep_deleted));
  }

  const WriteModeInput& input_;
  const Entity& entity_;
  DuckDb& duckdb_;
  ColumnIndexes key_;
  std::string stored_rows_;
  std::string latest_rows_;
  std::string offered_rows_;  // What `collect_changed_rows` has compared with the table.
  std::string changed_rows_;
};

}  // namespace

std::string is_flagged_deleted_sql(const WriteModeInput& input) {
  const DeleteDetection& deletes = input.entity.deletes;
  if (deletes.by != DeleteDetection::By::flag) return "false";
  const std::size_t index = input.schema.index_of(deletes.flag, "flag for deletes");
  const ColumnMapping& column = input.schema.columns[index];
  const std::string flag = column_alias(index);
  if (!deletes.when.empty()) {
    // `false` must also match the 0 of a database that has no booleans.
    return fmt::format(
        "coalesce({}, false)", join_mapped(deletes.when, " or ", [&](const std::string& value) {
          const bool is_truth = lower_case(value) == "true" || lower_case(value) == "false";
          return is_truth ? fmt::format("try_cast({} as boolean) = {}", flag, value)
                          : fmt::format("{} = try_cast({} as {})", flag, quote_literal(value), column.type);
        }));
  }
  if (is_time_type(column.type)) return flag + " is not null";
  const std::string unclear = raise_bad_data_error_sql(fmt::format(
      "{} || left({}::varchar, 80) || {}", quote_literal("the flag " + column.name + " holds '"), flag,
      quote_literal(
          "', which is neither a boolean nor a date; list the values that mean deleted under when:")));
  return fmt::format(
      "case when coalesce({0}::varchar, '') in ('', '0', 'false', 'f') then false when {0}::varchar in ('1', "
      "'true', 't') or try_cast({0}::varchar as timestamptz) is not null then true else {1} end",
      flag, unclear);
}

std::string latest_row_of_each_key(const WriteModeInput& input) {
  const ColumnIndexes key = input.schema.indexes_of(input.entity.primary_key, "primary_key");
  std::string rows = input.batch.relation;
  auto bad = find_bad_key(input, key, rows);
  if (bad && (*bad)[1] == "false" && !input.order_sql.empty()) {
    // Two segments, such as two exports, may have the same row.
    const std::string segment = row_version_order_sql(input.schema, std::nullopt, input.source_traits);
    const std::string by_segment = segment.empty() ? "" : ", " + segment + " desc";
    const std::string latest = input.duckdb.unique_name("latest");
    input.duckdb.create_temp_table(latest,
                                   fmt::format("select distinct * from {} qualify rank() over (partition by "
                                               "{} order by {} desc nulls last{}) = 1",
                                               rows, column_aliases(key), input.order_sql, by_segment));
    bad = find_bad_key(input, key, rows = latest);
  }
  if (!bad) return fmt::format("(select *, {} as gone from {})", is_flagged_deleted_sql(input), rows);
  const auto& [shown, has_null, count] = std::tie((*bad)[0], (*bad)[1], (*bad)[2]);
  if (has_null == "true")
    throw bad_data_error(fmt::format("its primary_key is NULL in {}, as in {}",
                                     count_with_noun(std::stoull(*count), "row"), *shown));
  throw bad_data_error(fmt::format("its primary_key is not unique: {} rows have {}{}", *count, *shown,
                                   input.order_sql.empty() ? ""
                                   : input.entity.cursor.empty()
                                       ? ", in one " + input.source_traits.segment_name_in_messages
                                       : ", with the same cursor and different values"));
}

RowChanges plan_merge(const WriteModeInput& input) {
  return MergePlanner{input, latest_row_of_each_key(input)}.plan();
}

RowChanges plan_cdc_merge(const WriteModeInput& input, const std::string& latest, bool was_truncated) {
  RowChanges changes = MergePlanner{input, latest}.plan_from_changes(was_truncated);
  changes.has_explicit_deletes = true;
  return changes;
}

}  // namespace freshet::loader
