#include <fmt/core.h>

#include "worker/failure.h"
#include "worker/landing/changes.h"
#include "worker/sql_text.h"

namespace freshet::worker {
namespace {

// Past this many, one read of everything is simpler for the source than the list.
constexpr std::size_t most_partitions_named = 200;

// Sums of hashes are cheap, and tell most unequal tables apart. Only the rows themselves can show that two
// are equal.
bool hold_the_same_rows(Duck& duck, const std::string& columns, const std::string& a, const std::string& b) {
  return duck.count(fmt::format(
             "(select 1 where (select sum(hash({0})) from {1}) = (select sum(hash({0})) from {2}))", columns,
             a, b)) == 1 &&
         duck.count(
             fmt::format("(select {0} from {1} except all select {0} from {2} limit 1)", columns, a, b)) == 0;
}

class Partitions {
 public:
  Partitions(const Extract& extract, const std::string& column)
      : extract_{extract},
        duck_{extract.duck},
        place_{extract.shape.place_of(column, "partition_by")},
        column_{extract.shape.columns[place_]},
        key_{key_of(at(place_))},
        columns_{list_of(extract.shape.all())},
        stored_{extract.shape.stored()} {
    if (!is_time_type(column_.type) && !is_integer_type(column_.type) && column_.type != "VARCHAR")
      throw bad_configuration(
          fmt::format("its partition_by, {}, is a {}; a partition is a day, a whole number or a text",
                      column_.name, column_.type));
  }

  Changes plan() {
    if (extract_.filter.empty())
      return extract_.table_is_empty() ? extract_.insert_all() : replace(extract_.batch.relation, stored_);
    if (extract_.is_backfill) return replace_the_day();

    find_touched();
    const std::vector<Cells> touched = duck_.query(
        fmt::format("select {} from touched limit {}",
                    is_time_type(column_.type) ? "p - date '1970-01-01'" : "p", most_partitions_named + 1));
    if (touched.empty()) return {};
    const Batch whole = extract_.reader->into_table("whole", extract_.shape.columns, filter_for(touched));
    Changes changes = replace(within(whole.relation, "touched"), within(stored_, "touched"));
    changes.rows.read = whole.rows;
    return changes;
  }

  Changes plan_of_files() {
    const std::string stored =
        fmt::format("(from {} where {})", stored_, to_sql(extract_.filter, extract_.shape.columns));
    return extract_.table_is_empty() || duck_.count(stored) == 0 ? extract_.insert_all()
                                                                 : replace(extract_.batch.relation, stored);
  }

 private:
  // A time is partitioned by its day.
  [[nodiscard]] std::string key_of(const std::string& value) const {
    return is_time_type(column_.type) ? value + "::date" : value;
  }

  [[nodiscard]] std::string within(const std::string& rows, const char* partitions) const {
    return fmt::format("(from {} semi join {} on {} is not distinct from p)", rows, partitions, key_);
  }

  // Those that a changed row is in, or has left.
  void find_touched() {
    const std::string& batch = extract_.batch.relation;
    std::string left;
    if (extract_.entity.primary_key.empty()) {
      // With no key to follow a row by, a partition that it has left shows by its count.
      const Batch all = extract_.reader->into_table("counted", {column_}, {});
      extract_.refuse_if_empty(all.rows, "a count of its partitions");
      left = fmt::format(
          "select p from (select {} as p, count(*) from {} group by 1 except select {}, count(*) from {} "
          "group by 1)",
          key_, stored_, key_of(at(0)), all.relation);
    } else {
      const Places key = extract_.shape.places_of(extract_.entity.primary_key, "primary_key");
      left =
          fmt::format("select {0} from {1} as s join {2} as b on {3} where {0} is distinct from {4}",
                      key_of(at(place_, "s")), stored_, batch, same(key, "s", "b"), key_of(at(place_, "b")));
    }
    duck_.hold("touched", fmt::format("select {} as p from (from {} except all select "
                                      "{} from {} where {}) union ({})",
                                      key_, batch, columns_, stored_,
                                      to_sql(extract_.filter, extract_.shape.columns), left));
  }

  [[nodiscard]] Filter filter_for(const std::vector<Cells>& partitions) const {
    Filter filter;
    for (const Cells& partition : partitions) {
      if (!partition[0] || !is_time_type(column_.type)) {
        filter.push_back({.column = place_, .equals = partition[0]});
        continue;
      }
      // Not every source can be told of a day before the year 1000, or after 9998.
      const std::int64_t day = std::stoll(*partition[0]);
      if (day < -354'000 || day > 2'932'000) return {};
      filter.push_back({place_, Instant{day * 24h}, Instant{(day + 1) * 24h}});
    }
    return partitions.size() > most_partitions_named ? Filter{} : filter;
  }

  [[nodiscard]] std::string in_the_table() const { return "t." + identifier(column_.name); }

  // A backfill's day is the load's own, which need not be a day of UTC.
  Changes replace_the_day() {
    const std::string stored =
        fmt::format("(from {} where {})", stored_, to_sql(extract_.filter, extract_.shape.columns));
    Changes changes = extract_.insert_all();
    changes.rows.deleted = duck_.count(stored);
    if (changes.rows.deleted == 0) return changes;
    extract_.refuse_if_empty(extract_.batch.rows, "the read of its day");
    if (changes.rows.deleted == changes.rows.inserted &&
        hold_the_same_rows(duck_, columns_, extract_.batch.relation, stored))
      return {};
    const Condition& day = extract_.filter.front();
    changes.to_delete = fmt::format("where {0} >= {1} and {0} < {2}", in_the_table(),
                                    literal(timestamp_text(std::get<Instant>(day.from.value()))),
                                    literal(timestamp_text(day.before.value())));
    return changes;
  }

  // Only the partitions in which the two differ.
  Changes replace(const std::string& rows, const std::string& stored) {
    duck_.hold("changed", fmt::format(R"(
        select distinct {0} as p
        from (select {1}, 1 as side from {2} union all select {1}, -1 from {3})
        group by {1} having sum(side) <> 0)",
                                      key_, columns_, rows, stored));
    Changes changes{.rows = {.inserted = duck_.count(within(rows, "changed")),
                             .deleted = duck_.count(within(stored, "changed"))}};
    if (changes.rows.inserted > 0) changes.to_insert = within(rows, "changed");
    if (changes.rows.deleted > 0)
      changes.to_delete =
          fmt::format("using changed where {} is not distinct from changed.p", key_of(in_the_table()));
    return changes;
  }

  const Extract& extract_;
  Duck& duck_;
  std::size_t place_;
  const Column& column_;
  std::string key_;
  std::string columns_;
  std::string stored_;
};

}  // namespace

Changes plan_replace(const Extract& extract) {
  Changes changes = extract.insert_all();
  if (extract.table_is_empty()) return changes;
  changes.rows.deleted = extract.shape.table->rows;
  changes.to_delete = "";
  const bool may_be_the_same = extract.batch.rows == changes.rows.deleted;
  return may_be_the_same && hold_the_same_rows(extract.duck, list_of(extract.shape.all()),
                                               extract.batch.relation, extract.shape.stored())
             ? Changes{}
             : changes;
}

Changes plan_replace_partition(const Extract& extract) {
  return Partitions{extract, extract.entity.partition_by}.plan();
}

Changes plan_replace_files(const Extract& extract) {
  return Partitions{extract, file_column}.plan_of_files();
}

}  // namespace freshet::worker
