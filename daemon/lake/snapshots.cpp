#include "lake/snapshots.h"

namespace freshet {

std::string newest_snapshot(Database& database) {
  return database
      .query(R"(
      select snapshot_id || ' ' || extract(epoch from snapshot_time) as mark
      from ducklake.ducklake_snapshot order by snapshot_id desc limit 1)")
      .at(0)
      .text("mark");
}

bool catalog_knows_snapshot(Database& database, const std::string& snapshot) {
  return !database
              .query(R"(
      select from ducklake.ducklake_snapshot
      where snapshot_id = split_part($1, ' ', 1)::bigint and extract(epoch from snapshot_time)::text = split_part($1, ' ', 2)
      union all
      select from ducklake.ducklake_snapshot
      having max(snapshot_id) > split_part($1, ' ', 1)::bigint and bool_and(snapshot_id <> split_part($1, ' ', 1)::bigint))",
                     snapshot)
              .empty();
}

std::optional<std::int64_t> snapshot_at(Database& database, Instant instant) {
  return database
      .query(R"(
      select case when max(snapshot_id) filter (where snapshot_time <= $1) + 1
                       = coalesce(min(snapshot_id) filter (where snapshot_time > $1), max(snapshot_id) + 1)
                  then max(snapshot_id) filter (where snapshot_time <= $1) end as id
      from ducklake.ducklake_snapshot)",
             instant)
      .at(0)
      .maybe<std::int64_t>("id");
}

std::optional<Instant> time_of_snapshot(Database& database, std::int64_t snapshot) {
  const Rows rows = database.query(
      "select extract(epoch from snapshot_time) as at from ducklake.ducklake_snapshot where snapshot_id = $1",
      snapshot);
  return rows.empty() ? std::nullopt : std::optional{rows.front().get<Instant>("at")};
}

Instant retention_cutoff(Database& database, Duration kept, RunId own) {
  return database
      .query(R"(
      select extract(epoch from least(clock_timestamp() - $1::interval, min(started_at))) as edge
      from freshet.locks join freshet.runs on id = run_id
      where id <> $2)",
             kept, own)
      .at(0)
      .get<Instant>("edge");
}

std::vector<std::int64_t> expirable_snapshots(Database& database, Instant cutoff) {
  std::vector<std::int64_t> snapshots;
  for (const Row& row : database.query(R"(
           select snapshot_id from ducklake.ducklake_snapshot
           where snapshot_id < (select max(snapshot_id) from ducklake.ducklake_snapshot where snapshot_time <= $1)
           order by 1)",
                                       cutoff))
    snapshots.push_back(row.get<std::int64_t>("snapshot_id"));
  return snapshots;
}

std::optional<Instant> start_of_oldest_reading_run(Database& database) {
  return database
      .query(R"(
      select extract(epoch from min(started_at)) as since from freshet.locks join freshet.runs on id = run_id
      where writes_to_lake or locks.load in (select load from freshet.vaults))")
      .at(0)
      .maybe<Instant>("since");
}

bool has_inlined_rows(Database& database) {
  return !database
              .query(
                  "select from pg_tables where schemaname = 'ducklake' and tablename ~ "
                  "'^ducklake_inlined_(data|delete)_[0-9]'")
              .empty();
}

std::vector<CompactionCandidate> find_compaction_candidates(Database& database, std::int64_t small_bytes,
                                                            double deleted_share) {
  std::vector<CompactionCandidate> found;
  for (const Row& row : database.query(R"(
           with files as (
               select f.table_id, f.file_size_bytes < $1 and d.delete_file_id is null as is_small,
                      d.delete_count >= f.record_count * $2::float8 as has_many_deletes,
                      (select array_agg(partition_value order by partition_key_index)
                       from ducklake.ducklake_file_partition_value as v where v.data_file_id = f.data_file_id) as partition
               from ducklake.ducklake_data_file as f
               left join ducklake.ducklake_delete_file as d on d.data_file_id = f.data_file_id and d.end_snapshot is null
               where f.end_snapshot is null
           ), partitions as (
               select table_id, count(*) filter (where is_small) as small, count(*) filter (where has_many_deletes) as deleted
               from files group by table_id, partition)
           select schema_name, table_name, coalesce(entities.load, written.load) as load,
                  coalesce(sum(small) filter (where small > 1), 0) as small, sum(deleted) as deleted
           from partitions
           join ducklake.ducklake_table as t on t.table_id = partitions.table_id and t.end_snapshot is null
           join ducklake.ducklake_schema as s on s.schema_id = t.schema_id and s.end_snapshot is null
           left join freshet.entities on lower(lake_table) = lower(schema_name || '.' || regexp_replace(table_name, '__rejected$', ''))
           left join (select distinct on (1) lower(table_name) as name, load from freshet.table_ages
                      where is_only_reported order by 1, run_id desc) as written
               on name = lower(schema_name || '.' || table_name)
           where small > 1 or deleted > 0
           group by 1, 2, 3 order by 1, 2)",
                                       small_bytes, std::to_string(deleted_share))) {
    found.push_back({row.text("schema_name"), row.text("table_name"), row.maybe<LoadName>("load"),
                     row.get<std::int64_t>("small"), row.get<std::int64_t>("deleted")});
  }
  return found;
}

std::vector<std::string> file_names_in_catalog(Database& database) {
  std::vector<std::string> names;
  for (const Row& row : database.query(R"(
           select regexp_replace(path, '.*/', '') as name
           from (select path from ducklake.ducklake_data_file
                 union all select path from ducklake.ducklake_delete_file
                 union all select path from ducklake.ducklake_files_scheduled_for_deletion) as files)"))
    names.push_back(row.text("name"));
  return names;
}

}  // namespace freshet
