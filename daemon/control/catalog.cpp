#include "control/catalog.h"

#include "contract/spelling.h"

namespace freshet {

std::vector<CatalogTable> list_tables(Database& database, const std::string& schema,
                                      const std::string& name) {
  std::vector<CatalogTable> tables;
  for (const Row& row : database.query(R"(
           select schema_name, table_name, s.path as schema_path, t.path as table_path, load, extract(epoch from as_of) as as_of,
                  coalesce(files.rows, 0) as rows, coalesce(files.bytes, 0) as bytes,
                  exists (select from ducklake.ducklake_partition_info as p
                          where p.table_id = t.table_id and p.end_snapshot is null) as partitioned,
                  (select max(value) from ducklake.ducklake_tag as tag
                   where object_id = t.table_id and key = 'comment' and tag.end_snapshot is null) as comment
           from ducklake.ducklake_table as t
           join ducklake.ducklake_schema as s on s.schema_id = t.schema_id and s.end_snapshot is null
           left join freshet.entities on lower(lake_table) = lower(schema_name || '.' || table_name),
           lateral (select sum(record_count - coalesce(delete_count, 0)) as rows, sum(f.file_size_bytes) as bytes
                    from ducklake.ducklake_data_file as f
                    left join ducklake.ducklake_delete_file as d on d.data_file_id = f.data_file_id and d.end_snapshot is null
                    where f.table_id = t.table_id and f.end_snapshot is null) as files
           where t.end_snapshot is null
             and ($2 = '' or (lower(schema_name collate "C"), lower(table_name collate "C")) = ($1, $2))
           order by 1, 2)",
                                       lower_case(schema), lower_case(name))) {
    tables.push_back({row.text("schema_name"), row.text("table_name"),
                      fs::path{row.text("schema_path")} / row.text("table_path"),
                      row.get<std::int64_t>("rows"), row.get<std::int64_t>("bytes"),
                      row.get<bool>("partitioned"), row.maybe<std::string>("comment").value_or(""),
                      row.maybe<LoadName>("load"), row.maybe<Instant>("as_of")});
  }
  return tables;
}

std::map<std::string, std::string> read_column_comments(Database& database, const CatalogTable& table) {
  std::map<std::string, std::string> comments;
  for (const Row& row : database.query(R"(
           select column_name, value
           from ducklake.ducklake_column_tag as tag
           join ducklake.ducklake_column as c using (table_id, column_id)
           join ducklake.ducklake_table as t using (table_id)
           join ducklake.ducklake_schema as s using (schema_id)
           where (schema_name, table_name, key) = ($1, $2, 'comment') and value is not null
             and coalesce(tag.end_snapshot, c.end_snapshot, t.end_snapshot, s.end_snapshot) is null)",
                                       table.schema, table.name)) {
    comments[lower_case(row.text("column_name"))] = row.text("value");
  }
  return comments;
}

bool has_schema(Database& database, const std::string& schema) {
  return !database
              .query(R"(
      select from ducklake.ducklake_schema where lower(schema_name collate "C") = $1 and end_snapshot is null)",
                     lower_case(schema))
              .empty();
}

std::vector<CatalogFile> list_files(Database& database) {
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

bool admit_reader(Database& database) {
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
      grant usage on schema ducklake to freshet_reader;
      grant select on all tables in schema ducklake to freshet_reader;
      alter default privileges in schema ducklake grant select on tables to freshet_reader)");
  return true;
}

}  // namespace freshet
