#include "lake/vaults.h"

#include "config/compile.h"
#include "control/configs.h"
#include "text/strings.h"

namespace freshet {

VaultRecords read_vault_records(Database& database, const std::vector<std::string>& lake_tables,
                                std::optional<RunId> last_run) {
  using Names = std::vector<std::string>;
  VaultRecords records;
  for (const Row& row : database.query(R"(
           select lake_table, hash, tables.key, hash_key, has_versions, parents, parent_keys, layout, reshaped,
                  derived_as, multi_active, driving_keys, run_id, source, feeds.key as columns, seen_snapshot, seen_run
           from (select distinct lower(unnest($1::text[])) as name) as wanted,
           lateral (select id as landing_id, lake_table, run_id from freshet.landings
                    where lower(lake_table) = name and status = 'landed' and run_id <= coalesce($2::bigint, run_id)
                    order by id desc limit 1) as latest
           join freshet.vault_tables as tables using (landing_id)
           left join freshet.vault_feeds as feeds using (landing_id))",
                                       SqlArray{lake_tables}, last_run)) {
    VaultRecord read{row.text("lake_table"),
                     row.text("hash"),
                     row.text("key"),
                     row.text("hash_key"),
                     row.get<bool>("has_versions"),
                     row.get<Names>("parents"),
                     row.get<Names>("parent_keys"),
                     row.text("layout"),
                     row.get<bool>("reshaped"),
                     {},
                     row.text("derived_as"),
                     row.get<Names>("multi_active"),
                     row.get<Names>("driving_keys"),
                     row.get<RunId>("run_id")};
    VaultRecord& record =
        records.try_emplace(lower_case(row.text("lake_table")), std::move(read)).first->second;
    if (const auto source = row.maybe<std::string>("source"))
      record.feeds.push_back({*source, row.get<Names>("columns"), row.get<std::int64_t>("seen_snapshot"),
                              row.get<RunId>("seen_run")});
  }
  return records;
}

std::vector<BuiltVaultTable> list_vault_tables(Database& database) {
  const Rows rows = database.query(R"(
      select entities.load, entities.entity, entities.lake_table,
             run_id = max(run_id) over (partition by entities.load)
             and (config_id is null or exists (select from freshet.config_files as files
                                               where (files.config_id, files.load) = (scheduler.config_id, entities.load)))
             as is_in_use
      from freshet.entities
      join freshet.vault_tables using (landing_id)
      join freshet.landings on id = landing_id,
           freshet.scheduler
      order by 1, 2)");
  std::vector<std::string> names;
  for (const Row& row : rows) names.push_back(row.text("lake_table"));
  const VaultRecords records = read_vault_records(database, names);
  std::vector<BuiltVaultTable> tables;
  for (const Row& row : rows)
    tables.push_back({row.get<LoadName>("load"), row.text("entity"),
                      records.at(lower_case(row.text("lake_table"))), row.get<bool>("is_in_use")});
  return tables;
}

// The commit that follows flushes these too, so they need not wait for the disk.
void stage_vault_record(Database& database, LandingId landing, const VaultRecord& record) {
  database.query(R"(
      insert into freshet.vault_tables (landing_id, hash, key, hash_key, has_versions, parents, parent_keys, layout, reshaped,
                                        derived_as, multi_active, driving_keys)
      values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
      returning set_config('synchronous_commit', 'off', true))",
                 landing, record.hash, record.key, record.hash_key, record.has_versions,
                 SqlArray{record.parents}, SqlArray{record.parent_keys}, record.layout, record.reshaped,
                 record.derived_as, SqlArray{record.multi_active}, SqlArray{record.driving_keys});
  for (const VaultSourceRecord& feed : record.feeds) {
    database.query(R"(
        insert into freshet.vault_feeds (landing_id, source, key, seen_snapshot, seen_run)
        values ($1, $2, $3, $4, $5)
        returning set_config('synchronous_commit', 'off', true))",
                   landing, feed.source, SqlArray{feed.key}, feed.seen_snapshot, feed.seen_run);
  }
}

void register_vault(Database& database, const LoadName& load) {
  database.query("insert into freshet.vaults (load) values ($1) on conflict do nothing", load);
}

bool has_ever_built_a_vault(Database& database, const LoadName& load) {
  return !database.query("select from freshet.vaults where load = $1", load).empty();
}

std::int64_t snapshot_at_vault_reset(Database& database, const LoadName& load) {
  return database
      .query(R"(
      select coalesce(max((select max(snapshot) from freshet.landings where at <= reset_at)), 0) as snapshot
      from freshet.vaults
      where load = $1 and reset_at is not null
        and not exists (select from freshet.entities join freshet.landings on id = landing_id
                        where entities.load = $1 and at > reset_at))",
             load)
      .at(0)
      .get<std::int64_t>("snapshot");
}

std::optional<std::string> find_lake_table_of_entity(Database& database, const LoadName& load,
                                                     const std::string& entity) {
  const Rows rows =
      database.query("select lake_table from freshet.entities where (load, entity) = ($1, $2)", load, entity);
  return rows.empty() ? std::nullopt : std::optional{rows.front().text("lake_table")};
}

std::vector<VaultSourceLanding> list_landings_after(Database& database,
                                                    const std::map<std::string, std::int64_t>& snapshots) {
  using Names = std::vector<std::string>;
  SqlArray tables;
  SqlArray seen;
  for (const auto& [table, snapshot] : snapshots) {
    tables.add(table);
    seen.add(snapshot);
  }
  std::vector<VaultSourceLanding> landings;
  for (const Row& row : database.query(R"(
           with spans as (
               select landings.*, name, seen, lead(snapshot) over (partition by name order by snapshot) as next
               from unnest($1::text[], $2::bigint[]) as wanted (name, seen)
               join freshet.landings on lower(lake_table) = lower(name) and snapshot >= seen
           ), held as (
               select *, (select min(snapshot_id) from ducklake.ducklake_snapshot
                          where snapshot_id >= snapshot and snapshot_id < coalesce(next, 9223372036854775807)) as readable_at
               from spans
          where snapshot = seen or not freshet.is_undone(name, snapshot))
           select name, run_id, snapshot, readable_at, before_readable_at, next is null as is_latest, updated, deleted,
                  extract(epoch from loaded_at) as loaded_at, keyed_by, ordered_by, lacks, before_lacks
           from (select *, lag(readable_at) over in_order as before_readable_at, lag(lacks, 1, '{}') over in_order as before_lacks
                 from held window in_order as (partition by name order by snapshot)) as all_held
           where snapshot > seen
           order by snapshot, name)",
                                       tables, seen)) {
    landings.push_back(
        {lower_case(row.text("name")),
         row.get<RunId>("run_id"),
         row.get<std::int64_t>("snapshot"),
         row.maybe<std::int64_t>("readable_at"),
         row.maybe<std::int64_t>("before_readable_at"),
         row.get<bool>("is_latest"),
         {.updated = row.get<std::int64_t>("updated"), .deleted = row.get<std::int64_t>("deleted")},
         {"", row.maybe<Instant>("loaded_at"), row.get<Names>("keyed_by"), row.get<Names>("ordered_by"),
          row.get<Names>("lacks")},
         row.get<Names>("before_lacks")});
  }
  return landings;
}

// A table that was removed from its vault's load file was not part of that vault's last run.
std::optional<SnapshotNeededByVault> oldest_snapshot_held_by_vaults(Database& database) {
  const Rows rows = database.query(R"(
      with tables as (
          select entities.load, landing_id, run_id = max(run_id) over (partition by entities.load) as is_built
          from freshet.vaults
          join freshet.entities using (load)
          join freshet.landings on id = landing_id)
      select load, unseen.snapshot - 1 as snapshot
      from tables
      join freshet.vault_feeds using (landing_id),
      lateral (select min(snapshot) as snapshot from freshet.landings
               where lower(lake_table) = lower(source) and snapshot > seen_snapshot) as unseen,
      freshet.scheduler
      where is_built and unseen.snapshot is not null
        and (config_id is null or exists (select from freshet.config_files as files
                                          where (files.config_id, files.load) = (scheduler.config_id, tables.load)))
      order by 2 limit 1)");
  if (rows.empty()) return std::nullopt;
  return SnapshotNeededByVault{rows.front().get<LoadName>("load"),
                               rows.front().get<std::int64_t>("snapshot")};
}

std::optional<SnapshotNeededByVault> oldest_snapshot_of_unread_sources(Database& database,
                                                                       const Config& config) {
  SqlArray vaults;
  SqlArray tables;
  SqlArray loads;
  SqlArray entities;
  for (const auto& [name, load] : config.loads) {
    if (load.vault() == nullptr) continue;
    for (const VaultTable& table : load.vault()->tables) {
      for (const VaultSource& source : table.from) {
        vaults.add(name);
        tables.add(load.vault()->lake_table(table));
        loads.add(source.load);
        entities.add(source.entity);
      }
    }
  }
  const Rows rows = database.query(R"(
      select vault, first.snapshot
      from unnest($1::text[], $2::text[], $3::text[], $4::text[]) as wanted (vault, vault_table, load, entity)
      join freshet.entities as staged using (load, entity),
      lateral (select min(snapshot) as snapshot from freshet.landings where lower(lake_table) = lower(staged.lake_table)) as first
      where first.snapshot is not null
        and not exists (select from freshet.entities as built join freshet.vault_feeds using (landing_id)
                        where lower(built.lake_table) = lower(vault_table) and lower(source) = lower(staged.lake_table))
      order by 2 limit 1)",
                                   vaults, tables, loads, entities);
  if (rows.empty()) return std::nullopt;
  return SnapshotNeededByVault{rows.front().get<LoadName>("vault"),
                               rows.front().get<std::int64_t>("snapshot")};
}

std::optional<Config> active_or_local_config(Database& database, const std::filesystem::path& folder) {
  const auto active =
      database.query("select config_id from freshet.scheduler").at(0).maybe<ConfigId>("config_id");
  return compile_config(active ? read_stored_config_files(database, *active) : read_config_files(folder),
                        std::nullopt)
      .config;
}

}  // namespace freshet
