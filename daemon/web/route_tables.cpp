#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "lake/catalog.h"
#include "lake/comment.h"
#include "lake/dbt_models.h"
#include "lake/landings.h"
#include "text/messages.h"
#include "text/strings.h"
#include "web/records.h"
#include "web/routes.h"
#include "web/table_list.h"

namespace freshet {
namespace {

constexpr int max_schema_changes = 200;
constexpr int runs_in_check_history = 30;

// What a search needs to know about the columns of the lake, by the full name of their table.
struct ColumnIndex {
  std::map<std::string, std::vector<std::string>> names;
  std::multimap<std::string, std::string> comments;
};

// The names of the table's checks that failed when it was last checked.
std::vector<std::string> failed_checks_of(const ApiRequest& request, const ListedTable& table,
                                          const Load* load) {
  std::vector<std::string> names;
  for (const StoredCheckResult& result : *request.observation.checks) {
    if (load != nullptr && result.status != CheckStatus::passed && result.load == load->name &&
        result.table == table.name && is_check_still_in_config(result, *load))
      names.push_back(result.name);
  }
  return names;
}

Json check_history_of(const ApiRequest& request, const ListedTable& table) {
  const CheckResults history =
      table.load ? list_check_history(request.database(), *table.load, table.name, runs_in_check_history)
                 : CheckResults{};
  return json_array(history, [](const StoredCheckResult& result) {
    Json fields = to_json_object(result);
    fields.update({{"run", run_id_number(result.run)}, {"at", json_instant(result.at)}});
    return fields;
  });
}

// A table's tags include those of its columns, so that a search for "pii" finds the table.
Json table_fields(const ApiRequest& request, const ListedTable& table, const ColumnIndex& columns) {
  LakeComment comment = table.comment;
  std::vector<std::string> column_names;
  if (const auto names = columns.names.find(table.name);
      (table.in_lake || table.is_dbt_model) && names != columns.names.end()) {
    column_names = names->second;
    for (auto [column, end] = columns.comments.equal_range(table.name); column != end; ++column)
      comment.add_tags(parse_lake_comment(column->second).tags);
  }
  const Load* load = table.load && !table.is_orphaned ? request.config().find(*table.load) : nullptr;
  const TableState state =
      load != nullptr
          ? assess_table_state(table.facts, *load, *request.observation.assessments, request.now())
          : TableState{.reason = "no load of the config writes it"};
  return {{"table", table.name},
          {"in_lake", table.in_lake.has_value()},
          {"dbt_model", table.is_dbt_model},
          {"orphaned", table.is_orphaned},
          {"rows", table.in_lake ? table.in_lake->rows : 0},
          {"bytes", table.in_lake ? table.in_lake->bytes : 0},
          {"rows_written", json_or_null(table.rows_written)},
          {"data_as_of", json_instant(table.facts.data_as_of)},
          {"newest_record", json_instant(table.newest_record)},
          {"as_of", json_instant(table.facts.written_at)},
          {"load", json_text(table.load.value_or(LoadName{}).text())},
          {"domain", json_text(load != nullptr ? load->domain : "")},
          {"freshness", json_text(load != nullptr ? to_string(state.freshness) : "")},
          {"reason", state.reason},
          {"last_landing_failed", !table.facts.problem.empty()},
          {"failed_checks", failed_checks_of(request, table, load)},
          {"owner", json_text(load != nullptr ? load->owner : comment.owner)},
          {"description", json_text(comment.description)},
          {"tags", comment.tags},
          {"column_names", column_names},
          {"views", table.views}};
}

void add_dbt_columns(const std::vector<DbtColumnOfTable>& documented, ColumnIndex& index) {
  for (const auto& [load, table, column] : documented) {
    if (!contains_ignoring_case(index.names[table], column.name)) index.names[table].push_back(column.name);
    if (!column.tags.empty()) index.comments.emplace(table, to_text(LakeComment{.tags = column.tags}));
  }
}

// The lake knows all the columns of its tables. Of any other model, freshet knows those that the project
// documents.
void add_dbt_columns(const ApiRequest& request, const ListedTable& table, std::vector<CatalogColumn>& columns,
                     std::map<std::string, std::string>& comments) {
  for (const auto& [load, name, column] : list_dbt_columns(request.database(), table.name)) {
    if (load != table.load) continue;
    if (!table.in_lake) columns.push_back({column.name, column.type});
    comments[lower_case(column.name)] =
        to_text(LakeComment{.description = column.description, .tags = column.tags});
  }
}

bool has_lake_tables(const std::vector<ListedTable>& tables) {
  return !tables.empty() && tables.front().in_lake;
}

// The name of a view finds the table under it.
const ListedTable& find_table_or_404(const ApiRequest& request, const std::vector<ListedTable>& tables) {
  const std::string name = lower_case(request.path_parameter);
  const std::string load = request.query.text("load");
  const auto found = std::ranges::find_if(tables, [&](const ListedTable& table) {
    return (lower_case(table.name) == name || contains_ignoring_case(table.views, name)) &&
           (load.empty() || table.load == LoadName{load});
  });
  if (found != tables.end()) return *found;
  throw HttpError{
      404, "the lake has no table " + quote(request.path_parameter) + ", and no load has such an output"};
}

}  // namespace

ApiReply handle_get_tables(const ApiRequest& request) {
  const std::vector<ListedTable> tables = list_all_tables(request);
  const auto page = request.query.page_of(tables, 500);
  ColumnIndex columns;
  if (has_lake_tables(tables))
    columns = {list_column_names(request.database()), list_column_comments(request.database())};
  if (std::ranges::any_of(tables, &ListedTable::is_dbt_model))
    add_dbt_columns(list_dbt_columns(request.database()), columns);
  return {dump_json(
      {{"items", json_array(page.items,
                            [&](const ListedTable& table) { return table_fields(request, table, columns); })},
       {"next", page.next}})};
}

ApiReply handle_get_table(const ApiRequest& request) {
  const std::vector<ListedTable> tables = list_all_tables(request);
  const ListedTable& table = find_table_or_404(request, tables);
  const Lineage lineage = read_lineage(request.database());
  std::vector<CatalogColumn> columns;
  std::map<std::string, std::string> comments;
  std::vector<DatedSchemaChange> changes;
  if (table.in_lake) {
    columns = list_columns(request.database(), *table.in_lake);
    comments = read_column_comments(request.database(), *table.in_lake);
    changes = list_schema_changes(request.database(), table.name, max_schema_changes);
  }
  if (table.is_dbt_model) add_dbt_columns(request, table, columns, comments);
  ColumnIndex index;
  for (const CatalogColumn& column : columns) index.names[table.name].push_back(column.name);
  for (const auto& [column, comment] : comments) index.comments.emplace(table.name, comment);
  const auto column_fields = [&comments](const CatalogColumn& column) {
    const LakeComment comment = parse_lake_comment(comments[lower_case(column.name)]);
    return Json{{"name", column.name},
                {"type", column.type},
                {"description", json_text(comment.description)},
                {"tags", comment.tags}};
  };
  const auto change_fields = [](const DatedSchemaChange& change) {
    return Json{{"at", json_instant(change.at)}, {"run", run_id_number(change.run)},
                {"column", change.column},       {"before", json_text(change.before)},
                {"after", change.after},         {"renamed_from", json_text(change.name_before)}};
  };
  Json fields = table_fields(request, table, index);
  fields.update({{"columns", json_array(columns, column_fields)},
                 {"schema_changes", json_array(changes, change_fields)},
                 {"checks", check_history_of(request, table)},
                 {"lineage", json_array(sources_of_table(table, tables, lineage, request.config()))},
                 {"feeds", tables_built_from(table, tables, lineage, request.config())}});
  return {dump_json(fields)};
}

}  // namespace freshet
