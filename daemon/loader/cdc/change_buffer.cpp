#include "loader/cdc/change_buffer.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "loader/duckdb/lossless_cast.h"
#include "loader/sources/column.h"
#include "loader/sources/sql/postgres_text.h"
#include "loader/sources/text_rows.h"
#include "text/encodings.h"
#include "text/strings.h"

namespace freshet::loader {
namespace {

using pgoutput::Tuple;
using ValueKind = pgoutput::Value::Kind;

// A change that was made before a rename has the column under another of the names that `from:` lists.
std::size_t index_in_message(const pgoutput::Relation& relation, const ColumnMapping& column,
                             const Entity& entity) {
  auto found = std::ranges::find(relation.columns, column.source.name);
  if (found == relation.columns.end())
    found = std::ranges::find(relation.columns, lower_case(column.name), [&entity](std::string_view name) {
      return lower_case(entity.lake_column_name(std::string{name}));
    });
  return static_cast<std::size_t>(found - relation.columns.begin());
}

std::string cast_copy_text_sql(const std::string& value, const ColumnMapping& column) {
  if (column.type == "BLOB") return "from_base64(" + value + ")";
  return lossless_cast_sql(value, "VARCHAR", column.type, column.name, column.hides_values);
}

}  // namespace

std::string change_position_text(Lsn commit, std::int64_t change) {
  return fmt::format("{:016X}:{:010}", static_cast<std::uint64_t>(commit), change);
}

ChangeBuffer::ChangeBuffer(LoadContext& context, const Entity& entity, const SchemaPlan& schema,
                           const CapturedTable& source, ChangeValueFormat values)
    : duckdb_{context.duckdb},
      masking_{context.masking},
      entity_{entity},
      schema_{schema},
      values_{values},
      key_{schema.indexes_of(source.key, source.key_name_in_messages)},
      key_is_deferrable_{source.has_deferrable_key},
      // PostgreSQL says that an old row has all columns if the partitioned table has the replica identity
      // FULL. But the partition's own identity decides which columns have values. With no key, or a
      // deferrable key, every partition has the identity FULL.
      old_row_nulls_are_real_{!source.is_partitioned || key_.empty() || key_is_deferrable_},
      data_column_count_{schema.columns.size() - (entity.write == Entity::Write::append ? 2 : 0)} {
  for (ColumnWithErasedValues& erased : find_columns_with_erased_values(context, entity, schema)) {
    const std::size_t index = schema.index_of(erased.column.name, "erased column");
    erased_.emplace_back(index, std::move(erased));
  }
  table_ = duckdb_.unique_name("log");
  std::string columns;
  for (std::size_t index = 0; index < data_column_count_; ++index)
    columns += ", '' as " + column_alias(index);
  duckdb_.create_temp_table(
      table_, "select 0::bigint as n, '' as op, '' as position, 0::bigint as key_changed, '' as unchanged" +
                  columns + " limit 0");
  appender_.emplace(duckdb_, table_);
}

void ChangeBuffer::set_relation(const pgoutput::Relation& relation) {
  indexes_in_message_.clear();
  missing_column_.clear();
  for (std::size_t index = 0; index < data_column_count_; ++index) {
    const ColumnMapping& column = schema_.columns[index];
    indexes_in_message_.push_back(index_in_message(relation, column, entity_));
    if (indexes_in_message_.back() == relation.columns.size() &&
        std::ranges::count(schema_.missing_columns, column.name) == 0)
      missing_column_ = column.name;
  }
  if (entity_.write == Entity::Write::merge) return;
  // In a change log, the column may simply be newer than the change. But if the message has an unknown
  // column, the missing one may have been renamed.
  for (std::size_t index = 0; index < relation.columns.size(); ++index) {
    if (std::ranges::count(indexes_in_message_, index) == 0 &&
        !entity_.options_of(std::string{relation.columns[index]}).exclude)
      return;
  }
  missing_column_.clear();
}

bool ChangeBuffer::uses_column(std::size_t index) const {
  return std::ranges::count(indexes_in_message_, index) > 0;
}

// A column that was added later is NULL.
Tuple ChangeBuffer::in_schema_order(const Tuple& tuple) const {
  Tuple row;
  row.reserve(data_column_count_);
  for (const std::size_t index : indexes_in_message_)
    row.push_back(index < tuple.size() ? tuple[index] : pgoutput::Value{});
  return row;
}

void ChangeBuffer::add(const pgoutput::Change& change, Lsn commit, std::int64_t& change_number) {
  using Kind = pgoutput::Change::Kind;
  const auto position = [&] {
    return entity_.write == Entity::Write::append ? change_position_text(commit, ++change_number) : "";
  };
  if (!missing_column_.empty())
    copy_reason_ = fmt::format(
        "a change came without its column {}, which happens when a column is renamed and renamed back",
        missing_column_);
  ++change_count_;
  Tuple after = in_schema_order(change.after);
  if (change.before.empty())
    return append(change.kind == Kind::insert ? "insert" : "update", after, false, position());

  Tuple before = in_schema_order(change.before);
  fill_from_old_row(before, after, change.before_has_all_columns);
  const auto differs = [&](std::size_t index) { return before[index] != after[index]; };
  // With a deferrable key, only its old values tell which row a change has replaced.
  const bool key_changed =
      change.kind == Kind::update && (key_is_deferrable_ || std::ranges::any_of(key_, differs));
  // The new row would take the values that the change omits from the old row, which is left out.
  if (key_changed && is_erased(before)) copy_reason_ = "a row that was erased has a new key";
  if (key_changed || change.kind == Kind::remove) append("delete", before, false, position());
  if (change.kind == Kind::update) append(key_changed ? "insert" : "update", after, key_changed, position());
}

// Fills the unchanged values of the new row from the old row. Marks the values of the old row that must be
// looked up later.
void ChangeBuffer::fill_from_old_row(Tuple& before, Tuple& after, bool has_all_columns) const {
  const bool keeps_old_values =
      entity_.keep_deleted || (has_all_columns && entity_.write == Entity::Write::append);
  for (std::size_t index = 0; index < data_column_count_; ++index) {
    const bool is_known = (has_all_columns && old_row_nulls_are_real_) ||
                          before[index].kind == ValueKind::text || std::ranges::count(key_, index) > 0;
    if (is_known && after[index].kind == ValueKind::unchanged) after[index] = before[index];
    // The deleted row needs the value if old values are kept, or if the row with the new key takes it over.
    if (!is_known && (keeps_old_values || after[index].kind == ValueKind::unchanged))
      before[index].kind = ValueKind::unchanged;
  }
}

void ChangeBuffer::truncate(Lsn commit, std::int64_t& change_number) {
  ++change_count_;
  append("truncate", Tuple(data_column_count_), false, change_position_text(commit, ++change_number));
  last_truncate_row_ = row_count_;
}

void ChangeBuffer::roll_back_to(Savepoint earlier) {
  change_count_ = earlier.changes;
  if (std::exchange(row_count_, earlier.rows) == earlier.rows) return;
  appender_->flush();
  duckdb_.execute(fmt::format("delete from {} where n > {}", table_, earlier.rows));
}

bool ChangeBuffer::is_erased(const Tuple& row) const {
  return std::ranges::any_of(erased_, [&](const auto& entry) {
    const pgoutput::Value& value = row[entry.first];
    return value.kind == ValueKind::text && entry.second.has(masking_, value.text);
  });
}

void ChangeBuffer::append(std::string_view operation, const Tuple& row, bool key_changed,
                          const std::string& position) {
  if (is_erased(row)) return;
  const auto is_null = [&row](std::size_t index) { return row[index].kind == ValueKind::null; };
  if (entity_.write == Entity::Write::merge && operation != "truncate" && std::ranges::any_of(key_, is_null))
    copy_reason_ = "a change had NULL in its primary_key";
  std::string unchanged;
  for (std::size_t index = 0; index < data_column_count_; ++index) {
    if (row.at(index).kind != ValueKind::unchanged) continue;
    unchanged += fmt::format("({})", index);
    columns_with_omitted_values_.insert(index);
  }
  appender_->add(++row_count_);
  appender_->add(operation);
  appender_->add(position);
  appender_->add(key_changed ? 1 : 0);
  appender_->add(unchanged);
  for (std::size_t index = 0; index < data_column_count_; ++index) {
    const ColumnMapping& column = schema_.columns[index];
    if (row[index].kind != ValueKind::text || column.mask == Mask{Mask::Kind::blank}) {
      appender_->add(std::nullopt);
    } else {
      append_value(row[index].text, column);
    }
  }
  appender_->end_row();
}

void ChangeBuffer::append_value(std::string_view text, const ColumnMapping& column) {
  if (values_ == ChangeValueFormat::as_in_a_copy) {
    if (column.type == "BLOB") return appender_->add(to_base64(text));
    require_utf8(text, column);
  }
  if (column.mask) return appender_->add(masking_.masked(*column.mask, text));
  std::string rewritten;
  appender_->add(values_ == ChangeValueFormat::postgres_text ? to_duckdb_text(text, column, rewritten)
                                                             : text);
}

// A copy recognises an erased row by its value after the cast, whose text may differ from the source's.
void ChangeBuffer::delete_erased_rows_by_typed_values() {
  for (const auto& [index, erased] : erased_) {
    if (erased.column.type != "VARCHAR")
      row_count_ -= duckdb_.execute(
          fmt::format("delete from {} where {}", table_, erased.has_sql(column_alias(index))));
  }
}

void ChangeBuffer::cast_to_column_types() {
  const auto cast_sql =
      values_ == ChangeValueFormat::postgres_text ? cast_postgres_text_sql : cast_copy_text_sql;
  std::string columns;
  for (std::size_t index = 0; index < data_column_count_; ++index)
    columns += fmt::format(", {} as {}", cast_sql(column_alias(index, "text"), schema_.columns[index]),
                           column_alias(index));
  const std::string typed = table_ + "_typed";
  duckdb_.create_temp_table(
      typed,
      fmt::format("select n, op, position, key_changed, unchanged{} from {} as text", columns, table_));
  duckdb_.execute("drop table " + std::exchange(table_, typed));
}

// Fills in the large values that PostgreSQL left out because they had not changed. The `origin` of each such
// change is the number of the previous change of the same row. It is negative if the value is in the lake.
// The loop replaces each origin by the origin's own origin, until all of them have a value. Each round halves
// the length of the chains.
void ChangeBuffer::fill_in_omitted_values(std::size_t index, const std::string& quarantined_rows) {
  duckdb_.create_temp_table("origins", fmt::format(R"(
      select n, case when key_changed = 1 then n - 1 else coalesce(lag(n) over (partition by {} order by n), -n) end as origin
      from {} qualify contains(unchanged, '({})'))",
                                                   column_aliases(key_), table_, index));
  while (duckdb_.execute("update origins set origin = earlier.origin from origins as earlier where "
                         "origins.origin = earlier.n") > 0) {
  }
  const std::string order =
      entity_.write == Entity::Write::append ? column_alias(data_column_count_ + 1) : "_load_id";
  // A quarantined row is newer than the stored row with its key.
  const std::string earlier_rows =
      quarantined_rows.empty() ? schema_.stored_rows_sql()
                               : fmt::format("(from {} union all by name select *, {} as _load_id from {})",
                                             schema_.stored_rows_sql(),
                                             std::numeric_limits<std::int64_t>::max(), quarantined_rows);
  duckdb_.execute(fmt::format(R"(
      with wanted as (select origins.n, origin, {1}, {0} as value from origins join {2} as log on log.n = abs(origin)),
           landed as (select {1}, arg_max_null({0}, {5}) as value from {3} semi join wanted using ({1}) group by all)
      update {2} set {0} = found.value
      from (select n, case when origin > 0 then wanted.value else landed.value end as value from wanted left join landed on {4}) as found
      where {2}.n = found.n)",
                              column_alias(index), column_aliases(key_), table_, earlier_rows,
                              columns_equal_sql(key_, "wanted", "landed"), order));
}

std::string ChangeBuffer::latest_rows_by_position_sql() const {
  return fmt::format(
      "select {0}, op = 'delete' as gone from {1} semi join (select max(n) as n from {1} where n > {2} group "
      "by {3}) using (n)",
      column_aliases(schema_.all_indexes()), table_, last_truncate_row_, column_aliases(key_));
}

// When two rows swap keys, one takes a key before the other has given it up. So the last change of a key may
// not belong to the row that has the key now. That row is the one with more inserts than deletes. If every
// row has as many inserts as deletes, the lake's row is still right.
std::string ChangeBuffer::latest_rows_by_count_sql() const {
  return fmt::format(R"(
      with counted as (
          select {0}, sum(case op when 'delete' then -1 else 1 end) as balance, max(n) as n from {1} where n > {2} group by {0}
      ), chosen as (
          select *, min(balance) over (partition by {3}) as lowest from counted
          qualify row_number() over (partition by {3} order by balance > 0 desc, n desc) = 1)
      select {0}, balance <= 0 as gone from chosen
      where balance > 0 or lowest < 0 or not exists (from {4} as stored where {5} and _deleted_at is null))",
                     column_aliases(schema_.all_indexes()), table_, last_truncate_row_, column_aliases(key_),
                     schema_.stored_rows_sql(), columns_equal_sql(key_, "stored", "chosen"));
}

RowChanges ChangeBuffer::plan(const WriteModeInput& input) {
  appender_->flush();
  appender_.reset();
  if (row_count_ == 0 && (entity_.write == Entity::Write::append || input.quarantined_rows.empty()))
    return {};
  cast_to_column_types();
  if (values_ == ChangeValueFormat::as_in_a_copy) delete_erased_rows_by_typed_values();
  for (const std::size_t index : columns_with_omitted_values_)
    fill_in_omitted_values(index, input.quarantined_rows);
  RowChanges changes{.rows = {.inserted = row_count_},
                     .rows_to_insert = fmt::format("(select *, op as {}, position as {} from {})",
                                                   column_alias(data_column_count_),
                                                   column_alias(data_column_count_ + 1), table_)};
  if (entity_.write == Entity::Write::merge) {
    duckdb_.create_temp_table(
        "latest", key_is_deferrable_ ? latest_rows_by_count_sql() : latest_rows_by_position_sql());
    duckdb_.execute("drop table " + table_);
    changes = plan_cdc_merge(input, "latest", last_truncate_row_ > 0);
  }
  changes.rows.read = change_count_;
  return changes;
}

}  // namespace freshet::loader
