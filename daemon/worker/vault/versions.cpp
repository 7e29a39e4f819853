#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "contract/spelling.h"
#include "worker/sql_text.h"
#include "worker/vault/growth.h"
#include "worker/vault/tables.h"

namespace freshet::worker {
namespace {

// hk, with the hd and the load_date of its latest version.
std::string latest_versions(const Target& target, const std::string& only = "") {
  return fmt::format(R"((
      select hk, arg_max(hd, load_date) as hd, max(load_date) as load_date
      from (select hk, hd, load_date from {} union all select hk, hd, load_date from {}) {}
      group by hk))",
                     stored_rows(target), target.fresh,
                     only.empty() ? "" : "semi join " + only + " using (hk)");
}

// Of `rows`, each that differs from the one before it; the first of a key, from `latest`.
//
// The nth that is kept is dated n microseconds after the greatest of "_loaded_at less its number" so far. So
// it has its _loaded_at, unless that would not be later than the version before it.
void keep_what_differs(const Arrival& arrival, const Target& target, const std::string& rows,
                       const std::string& values, const std::string& latest) {
  arrival.duck.execute(fmt::format(R"(
      insert into {0} by name
      with changed as (
          select fresh.*, epoch_us(latest.load_date) as after
          from {1} as fresh left join {2} as latest using (hk)
          qualify fresh.hd is distinct from coalesce(lag(fresh.hd) over (partition by hk order by _load_id, version nulls first, fresh.hd), latest.hd)
      ), numbered as (
          select *, row_number() over (partition by hk order by _load_id, version nulls first, hd) as n from changed)
      select hk, hd, {3}{4} as record_source,
             make_timestamptz(n + greatest(after, max(epoch_us(_loaded_at) - n) over (partition by hk order by n))) as load_date
      from numbered as fresh)",
                                   target.fresh, rows, latest, values, literal(arrival.feed.source->text())));
}

// What the landing before this one left, as hk, hd and version. Nothing if that cannot be read, or was not.
std::optional<std::string> rows_before(const Arrival& arrival, const Target& target) {
  const auto snapshot = arrival.landing.before_readable_at;
  if (!snapshot || arrival.follows_a_gap) return std::nullopt;
  return fmt::format("(from (select {} as hk, {} as hd, _load_id, version from {}) semi join {} using (hk))",
                     hash_key_of(arrival.hash, arrival.key()), arrival.hashdiff(target),
                     arrival.feed.staged->versions_at(*snapshot, arrival.landing), arrived);
}

// The same, where no key comes twice.
void keep_each_that_differs(const Arrival& arrival, const Target& target, const std::string& values,
                            const std::string& latest) {
  arrival.duck.execute(fmt::format(R"(
      insert into {} by name
      select hk, fresh.hd, {}{} as record_source, make_timestamptz(greatest(epoch_us(_loaded_at), epoch_us(latest.load_date) + 1)) as load_date
      from {} as fresh left join {} as latest using (hk)
      where fresh.hd is distinct from latest.hd)",
                                   target.fresh, values, literal(arrival.feed.source->text()), arrived,
                                   latest));
}

// Versions with the same cursor are kept in the order of their hashdiffs. With no cursor, each reload would
// shuffle them.
void require_an_order(const Arrival& arrival) {
  const std::vector<std::string>& order = arrival.landing.provenance.ordered_by;
  if (!order.empty() && order.front() != file_column) return;
  const std::vector<Cells> found = arrival.duck.query(fmt::format(R"(
      select {1}, count(*) from {0}
      semi join (select hk from {0} group by hk, _load_id, version having min(hd) <> max(hd) limit 1) using (hk)
      group by all)",
                                                                  arrived, spelled_out(arrival.key())));
  if (!found.empty())
    throw bad_data(
        fmt::format("{} rows have the key {}, with different values, and nothing tells which is the later; "
                    "make the key unique, or give the entity a cursor",
                    found[0][1].value(), abridge(found[0][0].value())));
}

// Each row of the log holds its key until the next change of that row, or until the table is emptied or
// copied anew.
std::string presence_in_the_log(const Arrival& arrival) {
  const StagedTable& staged = *arrival.feed.staged;
  const std::vector<std::string>& identity = arrival.landing.provenance.keyed_by;
  return fmt::format(
      R"((
      with log as materialized (
          select case when not {0} then {1} end as hk, row({2}) as id, {3} as op, version, _load_id, _loaded_at from {4}
      ), spans as (
          select hk, log.version, least(lead(log.version) over (partition by id order by log.version), emptied.version) as ended
          from log
          asof left join (select distinct version from log where op in ('truncate', 'copy')) as emptied on log.version < emptied.version
          qualify op not in ('delete', 'truncate')
      ), steps as (
          select hk, version, 1 as step from spans union all select hk, ended, -1 from spans where ended is not null
      ), presence as (
          select hk, version, sum(sum(step)) over (partition by hk order by version) = 0 as c0
          from steps where hk is not null group by hk, version)
      select hk, c0, c0::varchar as hd, version, _load_id, _loaded_at
      from presence join (select distinct version, _load_id, _loaded_at from log where _load_id > {5}) using (version)))",
      is_keyless(arrival.key()), hash_key_of(arrival.hash, arrival.key()),
      list_of(identity.empty() ? arrival.feed.key : staged.shape().places_of(identity, "replica identity")),
      staged.operation(), staged.rows_at(arrival.landing.readable_at.value(), arrival.landing),
      to_string(arrival.feed.record.seen_run));
}

// An update takes a key away only where it is not the one that rows are merged by.
bool may_have_lost_keys(const Arrival& arrival) {
  const auto lowered = [](const std::vector<std::string>& names) {
    std::set<std::string> all;
    for (const std::string& name : names) all.insert(lower_case(name));
    return all;
  };
  const SourceLanding& landing = arrival.landing;
  const bool is_merged_by_it =
      std::ranges::includes(lowered(landing.provenance.keyed_by), lowered(arrival.feed.record.key));
  return arrival.follows_a_gap || landing.rows.deleted > 0 || (landing.rows.updated > 0 && !is_merged_by_it);
}

std::string presence_in_the_table(const Arrival& arrival, const Target& target) {
  std::string rows =
      fmt::format("select hk, false as c0, min(_loaded_at) as _loaded_at from {} group by hk", arrived);
  if (may_have_lost_keys(arrival)) {
    rows += fmt::format(
        " union all select hk, true, {}::timestamptz from (from {} where hd = 'false') anti join (select {} "
        "as hk from {} where not {}) using (hk)",
        literal(timestamp_text(arrival.landing.provenance.loaded_at.value())), latest_versions(target),
        hash_key_of(arrival.hash, arrival.key()),
        arrival.feed.staged->rows_at(arrival.landing.readable_at.value(), arrival.landing),
        is_keyless(arrival.key()));
  }
  return fmt::format("(select *, c0::varchar as hd, 0 as version, 0 as _load_id from ({}))", rows);
}

}  // namespace

std::string Arrival::hashdiff(const Target& target) const {
  if (target.table->kind != VaultTable::Kind::satellite) return "null";
  std::vector<NamedValue> columns;
  for (const std::size_t place : target.satellite_columns)
    columns.push_back({feed.staged->shape().columns[place].name, at(place)});
  return hashdiff_of(hash, std::move(columns));
}

void add_versions(const Arrival& arrival, const Target& target) {
  const auto before = rows_before(arrival, target);
  // A stored hashdiff may be of other columns. The source's row as it was before tells whether it has
  // changed.
  std::string latest = latest_versions(target, arrived);
  if (target.record.reshaped && before) {
    latest = fmt::format(R"((
        select hk, coalesce(old.hd, stored.hd) as hd, load_date
        from {} as stored
        left join (select hk, max({{run: _load_id, known: version is not null, version: version, hd: hd}}).hd as hd from {} group by hk) as old using (hk)))",
                         latest, *before);
  }
  std::string values;
  for (std::size_t place = 0; place < target.columns.size(); ++place)
    values += fmt::format("fresh.{} as {}, ", at(target.satellite_columns[place]), at(place));
  if (!arrival.repeats_a_key) return keep_each_that_differs(arrival, target, values, latest);

  require_an_order(arrival);
  std::string rows = arrived;
  // A reload of a table that holds several versions of a key brings the old ones again.
  if (arrival.landing.rows.deleted > 0 && before) {
    rows = fmt::format(R"((
        from {0} as fresh anti join {1} as old
        on old.hk = fresh.hk and old.hd = fresh.hd and old.version is not distinct from fresh.version
        union
        from {0} qualify row_number() over (partition by hk order by version desc nulls last, hd desc) = 1))",
                       arrived, *before);
  }
  keep_what_differs(arrival, target, rows, values, latest);
}

void add_comings_and_goings(const Arrival& arrival, const Target& target) {
  arrival.duck.hold(
      "presence", "from " + (is_a_log_of_changes(arrival.landing) ? presence_in_the_log(arrival)
                                                                  : presence_in_the_table(arrival, target)));
  keep_what_differs(arrival, target, "presence", "c0, ", latest_versions(target, "presence"));
}

}  // namespace freshet::worker
