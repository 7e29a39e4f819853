#include "lake/catalog.h"

#include <limits>

#include "text/strings.h"

namespace freshet {

std::vector<CatalogTable> list_tables(Database& database, const std::string& schema,
                                      const std::string& name) {
  std::vector<CatalogTable> tables;
  for (const Row& row : database.query(R"(
           with tables as (
               select table_id, schema_name, table_name, s.path as schema_path, t.path as table_path
               from ducklake.ducklake_table as t
               join ducklake.ducklake_schema as s on s.schema_id = t.schema_id and s.end_snapshot is null
               where t.end_snapshot is null
                 and ($2 = '' or (lower(schema_name collate "C"), lower(table_name collate "C")) = ($1, $2))
           ), files as (
               select f.table_id, sum(record_count - coalesce(delete_count, 0)) as rows, sum(f.file_size_bytes) as bytes
               from ducklake.ducklake_data_file as f
               left join ducklake.ducklake_delete_file as d on d.data_file_id = f.data_file_id and d.end_snapshot is null
               where f.end_snapshot is null and f.table_id in (select table_id from tables)
               group by 1
           ), comments as (
               select object_id as table_id, max(value) as comment from ducklake.ducklake_tag
               where key = 'comment' and end_snapshot is null group by 1)
           select schema_name, table_name, schema_path, table_path, entities.load, extract(epoch from as_of) as as_of, comment,
             extract(epoch from nullif(data_as_of, '-infinity')) as data_as_of,
             extract(epoch from newest_record) as newest_record,
                  coalesce(rows, 0) as rows, coalesce(bytes, 0) as bytes,
                  table_id in (select table_id from ducklake.ducklake_partition_info where end_snapshot is null) as partitioned
           from tables
           left join files using (table_id)
           left join comments using (table_id)
           left join freshet.entities on lower(lake_table) = lower(schema_name || '.' || table_name)
      left join (select load, table_name as lake_table, data_as_of, newest_record from freshet.table_ages) as ages
          on (ages.load, ages.lake_table) = (entities.load, entities.lake_table)
           order by 1, 2)",
                                       lower_case(schema), lower_case(name))) {
    tables.push_back({row.text("schema_name"), row.text("table_name"),
                      fs::path{row.text("schema_path")} / row.text("table_path"),
                      row.get<std::int64_t>("rows"), row.get<std::int64_t>("bytes"),
                      row.get<bool>("partitioned"), row.maybe<std::string>("comment").value_or(""),
                      row.maybe<LoadName>("load"), row.maybe<Instant>("as_of"),
                      row.maybe<Instant>("data_as_of"), row.maybe<Instant>("newest_record")});
  }
  return tables;
}

std::vector<CatalogTable> list_tables_with_dbt_models(Database& database) {
  std::map<std::string, Row> models;
  for (const Row& row : database.query(R"(
           select table_name, load, extract(epoch from built_at) as as_of,
                  extract(epoch from nullif(data_as_of, '-infinity')) as data_as_of
           from freshet.dbt_models join freshet.table_ages using (load, table_name)
           where is_in_lake order by built_at desc nulls last)"))
    models.emplace(lower_case(row.text("table_name")), row);
  std::vector<CatalogTable> tables = list_tables(database);
  for (CatalogTable& table : tables) {
    const auto model = models.find(lower_case(table.full_name()));
    if (table.load || model == models.end()) continue;
    table.load = model->second.get<LoadName>("load");
    table.as_of = model->second.maybe<Instant>("as_of");
    table.data_as_of = model->second.maybe<Instant>("data_as_of");
  }
  return tables;
}

std::map<std::string, std::string> read_column_comments(Database& database, const CatalogTable& table,
                                                        std::optional<std::int64_t> snapshot) {
  std::map<std::string, std::string> comments;
  for (const Row& row : database.query(R"(
           select column_name, value
           from ducklake.ducklake_column_tag as tag
           join ducklake.ducklake_column as c using (table_id, column_id)
           join ducklake.ducklake_table as t using (table_id)
           join ducklake.ducklake_schema as s using (schema_id)
           where (schema_name, table_name, key) = ($1, $2, 'comment') and value is not null
             and int8range(tag.begin_snapshot, tag.end_snapshot) * int8range(c.begin_snapshot, c.end_snapshot)
            * int8range(t.begin_snapshot, t.end_snapshot) * int8range(s.begin_snapshot, s.end_snapshot) @> $3::bigint)",
                                       table.schema, table.name,
                                       snapshot.value_or(std::numeric_limits<std::int64_t>::max()))) {
    comments[lower_case(row.text("column_name"))] = row.text("value");
  }
  return comments;
}

std::vector<CatalogColumn> list_columns(Database& database, const CatalogTable& table) {
  std::vector<CatalogColumn> columns;
  for (const Row& row : database.query(R"(
           select column_name, column_type
           from ducklake.ducklake_column as c
           join ducklake.ducklake_table as t using (table_id)
           join ducklake.ducklake_schema as s using (schema_id)
           where (schema_name, table_name) = ($1, $2) and parent_column is null
             and coalesce(c.end_snapshot, t.end_snapshot, s.end_snapshot) is null
           order by column_order)",
                                       table.schema, table.name))
    columns.push_back({row.text("column_name"), row.text("column_type")});
  return columns;
}

std::multimap<std::string, std::string> list_column_comments(Database& database) {
  std::multimap<std::string, std::string> comments;
  for (const Row& row : database.query(R"(
           select distinct schema_name || '.' || table_name as name, value
           from ducklake.ducklake_column_tag as tag
           join ducklake.ducklake_table as t using (table_id)
           join ducklake.ducklake_schema as s using (schema_id)
           where key = 'comment' and value is not null and coalesce(tag.end_snapshot, t.end_snapshot, s.end_snapshot) is null)"))
    comments.emplace(row.text("name"), row.text("value"));
  return comments;
}

std::map<std::string, std::vector<std::string>> list_column_names(Database& database) {
  std::map<std::string, std::vector<std::string>> names;
  for (const Row& row : database.query(R"(
           select schema_name || '.' || table_name as name, column_name
           from ducklake.ducklake_column as c
           join ducklake.ducklake_table as t using (table_id)
           join ducklake.ducklake_schema as s using (schema_id)
           where parent_column is null and coalesce(c.end_snapshot, t.end_snapshot, s.end_snapshot) is null
           order by column_order)"))
    names[row.text("name")].push_back(row.text("column_name"));
  return names;
}

std::map<std::string, std::string> list_last_landing_failures(Database& database) {
  std::map<std::string, std::string> problems;
  for (const Row& row : database.query(R"(
           select lake_table, problem from freshet.loads join freshet.landings on run_id = last_run_id
           where landings.status = 'failed')"))
    problems[lower_case(row.text("lake_table"))] = row.text("problem");
  return problems;
}

bool has_schema(Database& database, const std::string& schema) {
  return !database
              .query(R"(
      select from ducklake.ducklake_schema where lower(schema_name collate "C") = $1 and end_snapshot is null)",
                     lower_case(schema))
              .empty();
}

std::vector<CatalogFile> list_lake_data_files(Database& database) {
  std::vector<CatalogFile> files;
  for (const Row& row : database.query(R"(
           select schema_name || '.' || table_name as name, s.path as schema_path, t.path as table_path, f.path, file_size_bytes
           from (select table_id, path, file_size_bytes from ducklake.ducklake_data_file
                 union all
                 select table_id, path, file_size_bytes from ducklake.ducklake_delete_file) as f
           join (select distinct on (table_id) * from ducklake.ducklake_table order by table_id, begin_snapshot desc) as t using (table_id)
           join (select distinct on (schema_id) * from ducklake.ducklake_schema order by schema_id, begin_snapshot desc) as s using (schema_id)
           order by 1, f.path)")) {
    files.push_back({row.text("name"),
                     fs::path{row.text("schema_path")} / row.text("table_path") / row.text("path"),
                     row.get<std::int64_t>("file_size_bytes")});
  }
  return files;
}

bool grant_reader_role(Database& database) {
  const Row roles = database
                        .query(R"(
      select exists (select from pg_roles where rolname = 'freshet_reader') as is_there,
             (select rolsuper or rolcreaterole from pg_roles where rolname = current_user) as may_create)")
                        .at(0);
  if (!roles.get<bool>("is_there")) {
    if (!roles.get<bool>("may_create")) return false;
    database.query("create role freshet_reader login");
  }
  database.run_script(R"(
      grant usage on schema ducklake, freshet to freshet_reader;
      grant select on freshet.table_freshness, freshet.lake, freshet.last_landings, freshet.erasures to freshet_reader;
      grant select on all tables in schema ducklake to freshet_reader;
      alter default privileges in schema ducklake grant select on tables to freshet_reader)");
  return true;
}

}  // namespace freshet
