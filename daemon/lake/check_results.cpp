#include "lake/check_results.h"

#include <algorithm>
#include <map>

namespace freshet {
namespace {

// `rows` is a query for rows of freshet.check_results.
template <typename... Parameters>
CheckResults select_check_results(Database& database, const std::string& rows,
                                  const Parameters&... parameters) {
  const std::string sql = "with found as (" + rows + R"()
      select *, extract(epoch from at) as checked_at from found order by run_id desc, entity, ordinal)";
  CheckResults results;
  for (const Row& row : database.query(sql.c_str(), parameters...)) {
    results.push_back(
        {{row.text("name"), parse_check_status(row.text("status")), row.get<std::int64_t>("failed_rows"),
          row.text("detail"), row.maybe<std::int64_t>("fewest_rows"), row.maybe<std::int64_t>("most_rows")},
         row.get<RunId>("run_id"),
         row.get<LoadName>("load"),
         row.text("entity"),
         row.text("table_name"),
         row.get<Instant>("checked_at"),
         row.get<bool>("is_accepted")});
  }
  return results;
}

}  // namespace

bool is_check_still_in_config(const StoredCheckResult& result, const Load& load) {
  if (load.dbt() != nullptr) return true;  // Its runs forget the tests that have left the project.
  const auto table = std::ranges::find(load.checked_tables(), result.entity, &Entity::name);
  return table != load.checked_tables().end() &&
         (result.name == unusual_size_check ||
          std::ranges::count(table->checks, result.name, &Check::name) > 0);
}

void record_check_results(Database& database, RunIdAndToken run, const std::string& entity,
                          const std::string& table, const std::vector<CheckResult>& results) {
  struct {
    SqlArray name, status, failed_rows, detail, fewest_rows, most_rows;
  } columns;
  for (const CheckResult& result : results) {
    columns.name.add(result.name);
    columns.status.add(to_string(result.status));
    columns.failed_rows.add(result.failed_rows);
    columns.detail.add(result.detail);
    columns.fewest_rows.add(result.fewest_rows);
    columns.most_rows.add(result.most_rows);
  }
  // The commit that follows flushes this too, so it need not wait for the disk.
  database.query(R"(
      insert into freshet.check_results (run_id, entity, table_name, load, name, status, failed_rows, detail, fewest_rows,
                                         most_rows, ordinal)
      select id, $3, $4, load, results.*
      from freshet.runs,
           unnest($5::text[], $6::text[], $7::bigint[], $8::text[], $9::bigint[], $10::bigint[]) with ordinality as results
      where id = $1 and token = $2
      returning set_config('synchronous_commit', 'off', true))",
                 run.id, run.token, entity, table, columns.name, columns.status, columns.failed_rows,
                 columns.detail, columns.fewest_rows, columns.most_rows);
}

void make_check_results_current(Database& database, RunIdAndToken run, const std::string& entity) {
  database.query("select freshet.publish_check_results(run_id, $2) from freshet.locks where run_id = $1",
                 run.id, entity);
}

CheckResults list_current_check_results(Database& database, const std::optional<LoadName>& load) {
  return select_check_results(
      database, "select * from freshet.check_results where is_current and ($1::text is null or load = $1)",
      load);
}

CheckResults list_check_results_of_runs(Database& database, const std::vector<RunId>& runs) {
  return select_check_results(
      database, "select * from freshet.check_results where run_id = any ($1::bigint[])", SqlArray{runs});
}

CheckResults list_check_history(Database& database, const LoadName& load, const std::string& table,
                                int runs) {
  return select_check_results(database, R"(
      select * from freshet.check_results
      where (load, table_name) = ($1, $2)
        and run_id in (select distinct run_id from freshet.check_results where (load, table_name) = ($1, $2)
                       order by run_id desc limit $3))",
                              load, table, runs);
}

CheckResults accept_failed_checks(Database& database, const LoadName& load, const std::string& entity) {
  return select_check_results(database, R"(
      update freshet.check_results set is_accepted = true
      where is_current and (load, entity) = ($1, $2) and status in ('blocked', 'accepted')
        and exists (select from freshet.check_results where is_current and (load, entity, status) = ($1, $2, 'blocked'))
      returning *)",
                              load, entity);
}

void record_output_row_count(Database& database, RunIdAndToken run, const std::string& output,
                             std::int64_t rows) {
  database.query(R"(
      insert into freshet.landings (run_id, load, as_of, status, entity, lake_table, rows_read)
      select id, load, started_at, 'checked', $3, '', $4 from freshet.runs where id = $1 and token = $2
      on conflict do nothing)",
                 run.id, run.token, output, rows);
}

std::int64_t read_output_row_count(Database& database, const LoadName& load, const std::string& output) {
  const Rows rows = database.query(R"(
      select rows_read from freshet.landings where (load, entity) = ($1, $2) and status = 'checked'
      order by id desc limit 1)",
                                   load, output);
  return rows.empty() ? 0 : rows.front().get<std::int64_t>("rows_read");
}

std::vector<DailyRowCountRange> read_row_count_history(Database& database, const std::string& lake_table,
                                                       const Zone& zone, bool from_a_watermark) {
  // PostgreSQL may not know the zone, so it groups by the hour. The limit covers a landing every five
  // minutes.
  std::map<Date, DailyRowCountRange> days;
  for (const Row& row : database.query(R"(
      select extract(epoch from min(at)) as at, min(rows_read) as least, max(rows_read) as greatest
      from (select at, rows_read, status, watermark_before, restored_snapshot, snapshot, run_id from freshet.landings
            where lower(lake_table) = lower($1) order by id desc limit 30000) as recent
      where at > now() - interval '100 days' and status = 'landed' and (watermark_before <> '') = $2
        and restored_snapshot is null and not freshet.is_undone($1, snapshot)
        and not exists (select from freshet.runs where id = run_id and origin = 'backfill')
      group by date_trunc('hour', at))",
                                       lake_table, from_a_watermark)) {
    const DailyRowCountRange hour{Date{zone.local(row.get<Instant>("at"))}, row.get<std::int64_t>("least"),
                                  row.get<std::int64_t>("greatest")};
    DailyRowCountRange& day = days.try_emplace(hour.day, hour).first->second;
    day.least = std::min(day.least, hour.least);
    day.greatest = std::max(day.greatest, hour.greatest);
  }
  std::vector<DailyRowCountRange> history;
  for (const auto& [date, day] : days) history.push_back(day);
  return history;
}

}  // namespace freshet
