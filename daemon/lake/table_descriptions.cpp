#include "lake/table_descriptions.h"

#include <algorithm>

#include "lake/dbt_models.h"
#include "lake/location.h"
#include "text/strings.h"

namespace freshet {
namespace {

// DuckLake counts bits where SQL counts bytes, so its int8 is not SQL's int8.
std::string sql_name_of_type(const std::string& ducklake_type) {
  static const std::map<std::string, std::string> names{
      {"int8", "tinyint"},          {"int16", "smallint"},   {"int32", "integer"},    {"int64", "bigint"},
      {"int128", "hugeint"},        {"uint8", "utinyint"},   {"uint16", "usmallint"}, {"uint32", "uinteger"},
      {"uint64", "ubigint"},        {"uint128", "uhugeint"}, {"float32", "float"},    {"float64", "double"},
      {"timestamp_us", "timestamp"}};
  const auto found = names.find(ducklake_type);
  return found == names.end() ? ducklake_type : found->second;
}

}  // namespace

void add_dbt_model_descriptions(Database& database, const std::vector<std::string>& names,
                                TableDescriptions& tables) {
  const std::set<std::string> wanted = lower_case_set(names);
  std::map<std::string, LoadName> described_by;
  for (const DbtModel& model : list_dbt_models(database)) {
    const std::string key = lower_case(model.table);
    if (!wanted.contains(key) || (tables.contains(key) && tables.at(key).load) ||
        !described_by.emplace(key, model.load).second)
      continue;
    TableDescription& table = tables[key];
    const std::size_t dot = model.table.rfind('.');
    if (!model.is_in_lake) table.columns.clear();
    table = {model.table.substr(0, dot),
             model.table.substr(dot + 1),
             std::nullopt,
             {.description = model.description, .tags = model.tags},
             std::move(table.columns),
             model.is_in_lake};
  }
  if (described_by.empty()) return;
  for (const auto& [load, name, column] : list_dbt_columns(database)) {
    const auto model = described_by.find(lower_case(name));
    if (model == described_by.end() || model->second != load) continue;
    std::vector<ColumnDescription>& columns = tables.at(model->first).columns;
    const auto known = std::ranges::find(columns, lower_case(column.name),
                                         [](const ColumnDescription& one) { return lower_case(one.name); });
    ColumnDescription& described =
        known != columns.end()
            ? *known
            : columns.emplace_back(ColumnDescription{column.name, lower_case(column.type)});
    described.comment = {.description = column.description, .tags = column.tags};
  }
}

TableDescriptions describe_lake_tables(Database& database,
                                       const std::optional<std::vector<std::string>>& names) {
  TableDescriptions tables;
  if (const auto lake = find_lake(database); !lake || !lake->guarded) return tables;

  SqlArray wanted;
  for (const std::string& name : names.value_or(std::vector<std::string>{})) wanted.add(lower_case(name));
  const auto add_column = [&tables](const Row& row) {
    TableDescription described{row.text("schema_name"), row.text("name"), row.maybe<LoadName>("load")};
    const auto [entry, is_new] = tables.try_emplace(lower_case(described.full_name()), described);
    TableDescription& table = entry->second;
    if (is_new) table.comment = parse_lake_comment(row.text("table_comment"));
    table.columns.push_back({row.text("column_name"), sql_name_of_type(row.text("column_type")),
                             parse_lake_comment(row.text("column_comment"))});
  };
  // DuckLake does not store the columns of a view. A satellite's views have the satellite's columns.
  database.for_each_row(add_column, R"(
      with tables as (
          select table_id, schema_id, schema_name, table_name, load
          from ducklake.ducklake_table as t
          join ducklake.ducklake_schema as s using (schema_id)
          left join freshet.entities on lower(lake_table) = lower(schema_name || '.' || table_name)
          where coalesce(t.end_snapshot, s.end_snapshot) is null
      ), relations as (
          select table_id, schema_name, table_name || suffix as name, suffix, load
          from tables, unnest(array['', '_current', '_history', '_with_ghost']) as suffix
          where (suffix = '' or (schema_id, table_name || suffix)
                                in (select schema_id, view_name from ducklake.ducklake_view where end_snapshot is null))
            and ($1::boolean or lower(schema_name || '.' || table_name || suffix collate "C") = any ($2::text[]))
      ), columns as (
          select relations.*, column_id, column_order, column_name, column_type
          from relations join ducklake.ducklake_column using (table_id)
          where parent_column is null and end_snapshot is null
          union all
          select relations.*, null, null, 'load_end_date', column_type
          from relations join ducklake.ducklake_column using (table_id)
          where suffix = '_history' and column_name = 'load_date' and parent_column is null and end_snapshot is null)
      select schema_name, name, load, column_name, column_type,
             coalesce(of_table.value, '') as table_comment, coalesce(of_column.value, '') as column_comment
      from columns
      left join ducklake.ducklake_tag as of_table
          on (of_table.object_id, of_table.key) = (columns.table_id, 'comment') and of_table.end_snapshot is null
      left join ducklake.ducklake_column_tag as of_column
          on (of_column.table_id, of_column.column_id, of_column.key) = (columns.table_id, columns.column_id, 'comment')
         and of_column.end_snapshot is null
      order by column_order nulls last)",
                        !names, wanted);
  return tables;
}

}  // namespace freshet
