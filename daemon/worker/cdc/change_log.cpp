#include "worker/cdc/change_log.h"

#include <fmt/core.h>

#include <algorithm>

#include "worker/cdc/postgres_text.h"
#include "worker/failure.h"
#include "worker/landing/conversion.h"
#include "worker/sql_text.h"

namespace freshet::worker {
namespace {

using pgoutput::Tuple;
using Sent = pgoutput::Value::Kind;

}  // namespace

std::string position_text(Lsn commit, std::int64_t change) {
  return fmt::format("{:016X}:{:010}", static_cast<std::uint64_t>(commit), change);
}

ChangeLog::ChangeLog(Duck& duck, const Entity& entity, const Shape& shape, Places key)
    : duck_{duck},
      entity_{entity},
      shape_{shape},
      key_{std::move(key)},
      width_{shape.columns.size() - (entity.write == Entity::Write::append ? 2 : 0)} {
  static int logs = 0;
  table_ = fmt::format("log_{}", ++logs);
  std::string columns;
  for (std::size_t place = 0; place < width_; ++place) columns += ", '' as " + at(place);
  duck.hold(table_,
            "select 0::bigint as n, '' as op, '' as position, 0::bigint as has_moved, '' as unchanged" +
                columns + " limit 0");
  appender_.emplace(duck, table_);
}

void ChangeLog::describe(const pgoutput::Relation& relation) {
  places_in_message_.clear();
  for (std::size_t place = 0; place < width_; ++place)
    places_in_message_.push_back(static_cast<std::size_t>(
        std::ranges::find(relation.columns, shape_.columns[place].source.name) - relation.columns.begin()));
  const auto lacking = std::ranges::find(places_in_message_, relation.columns.size());
  unsent_ = lacking == places_in_message_.end()
                ? ""
                : shape_.columns[static_cast<std::size_t>(lacking - places_in_message_.begin())].name;
}

// A column that was added later is NULL.
Tuple ChangeLog::in_our_order(const Tuple& tuple) const {
  Tuple row;
  row.reserve(width_);
  for (const std::size_t place : places_in_message_)
    row.push_back(place < tuple.size() ? tuple[place] : pgoutput::Value{});
  return row;
}

void ChangeLog::add(const pgoutput::Change& change, Lsn commit, std::int64_t& counter) {
  using Kind = pgoutput::Change::Kind;
  const auto position = [&] {
    return entity_.write == Entity::Write::append ? position_text(commit, ++counter) : "";
  };
  if (entity_.write == Entity::Write::merge && !unsent_.empty())
    throw bad_configuration(
        fmt::format("{}: a change came without its column {}, as when that is renamed and renamed back; "
                    "`freshet lake reset` has the table copied again",
                    entity_.name, unsent_));
  ++changes_;
  Tuple after = in_our_order(change.after);
  if (change.before.empty())
    return append(change.kind == Kind::insert ? "insert" : "update", after, false, position());

  Tuple before = in_our_order(change.before);
  for (std::size_t place = 0; place < width_; ++place) {
    const bool is_known = change.before_is_whole || std::ranges::count(key_, place) > 0;
    if (is_known && after[place].kind == Sent::unchanged) after[place] = before[place];
    // The row that goes must have the values that are kept, or that the row of its new key takes over.
    if (!is_known && (entity_.keep_deleted || after[place].kind == Sent::unchanged))
      before[place].kind = Sent::unchanged;
  }
  const bool has_moved = change.kind == Kind::update && std::ranges::any_of(key_, [&](std::size_t place) {
                           return before[place] != after[place];
                         });
  if (has_moved || change.kind == Kind::remove) append("delete", before, false, position());
  if (change.kind == Kind::update) append(has_moved ? "insert" : "update", after, has_moved, position());
}

void ChangeLog::truncate(Lsn commit, std::int64_t& counter) {
  ++changes_;
  append("truncate", Tuple(width_), false, position_text(commit, ++counter));
  last_truncate_ = rows_;
}

void ChangeLog::append(std::string_view operation, const Tuple& row, bool has_moved,
                       const std::string& position) {
  std::string unchanged;
  for (std::size_t place = 0; place < width_; ++place) {
    if (row.at(place).kind != Sent::unchanged) continue;
    unchanged += fmt::format("({})", place);
    ever_unchanged_.insert(place);
  }
  appender_->add(++rows_);
  appender_->add(operation);
  appender_->add(position);
  appender_->add(has_moved ? 1 : 0);
  appender_->add(unchanged);
  std::string rewritten;
  for (std::size_t place = 0; place < width_; ++place) {
    const Column& column = shape_.columns[place];
    appender_->add(row[place].kind == Sent::text
                       ? std::optional{for_duckdb(row[place].text, column, rewritten)}
                       : std::nullopt);
  }
  appender_->end_row();
}

void ChangeLog::give_types() {
  std::string columns;
  for (std::size_t place = 0; place < width_; ++place)
    columns +=
        fmt::format(", {} as {}", from_postgres_text(at(place, "text"), shape_.columns[place]), at(place));
  const std::string typed = table_ + "_typed";
  duck_.hold(typed,
             fmt::format("select n, op, position, has_moved, unchanged{} from {} as text", columns, table_));
  duck_.execute("drop table " + std::exchange(table_, typed));
}

// Each such change points at the one before it of the same row; or, as a negative number, at itself, for the
// row in the lake. Pointing at what that one points at halves the way to a value in each round.
void ChangeLog::fill_in_unchanged(std::size_t place) {
  duck_.hold("origins", fmt::format(R"(
      select n, case when has_moved = 1 then n - 1 else coalesce(lag(n) over (partition by {} order by n), -n) end as origin
      from {} qualify contains(unchanged, '({})'))",
                                    list_of(key_), table_, place));
  while (duck_.execute("update origins set origin = earlier.origin from origins as earlier where "
                       "origins.origin = earlier.n") > 0) {
  }
  const std::string order = entity_.write == Entity::Write::append ? at(width_ + 1) : "_load_id";
  duck_.execute(fmt::format(R"(
      with wanted as (select origins.n, origin, {1}, {0} as value from origins join {2} as log on log.n = abs(origin)),
           landed as (select {1}, arg_max_null({0}, {5}) as value from {3} semi join wanted using ({1}) group by all)
      update {2} set {0} = found.value
      from (select n, case when origin > 0 then wanted.value else landed.value end as value from wanted left join landed on {4}) as found
      where {2}.n = found.n)",
                            at(place), list_of(key_), table_, shape_.stored(), same(key_, "wanted", "landed"),
                            order));
}

Changes ChangeLog::plan(const Extract& extract) {
  appender_->flush();
  appender_.reset();
  if (rows_ == 0) return {};
  give_types();
  for (const std::size_t place : ever_unchanged_) fill_in_unchanged(place);
  Changes changes{.rows = {.inserted = rows_},
                  .to_insert = fmt::format("(select *, op as {}, position as {} from {})", at(width_),
                                           at(width_ + 1), table_)};
  if (entity_.write == Entity::Write::merge) {
    duck_.hold("latest", fmt::format("select {}, op = 'delete' as gone from {} semi join (select max(n) as n "
                                     "from {} where n > {} group by {}) using (n)",
                                     list_of(shape_.all()), table_, table_, last_truncate_, list_of(key_)));
    duck_.execute("drop table " + table_);
    changes = plan_merge_of(extract, "latest", last_truncate_ > 0);
  }
  changes.rows.read = changes_;
  return changes;
}

}  // namespace freshet::worker
