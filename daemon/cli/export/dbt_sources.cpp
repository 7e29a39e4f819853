#include "cli/export/dbt_sources.h"

#include "cli/export/yaml_document.h"

namespace freshet::cli {
namespace {

// dbt renders the texts of this file as Jinja templates, in which {{, {% and {# start code.
std::string as_jinja_text(const std::string& text) {
  std::string escaped;
  for (std::size_t index = 0; index < text.size(); ++index) {
    const bool starts_code = text[index] == '{' && text.find_first_of("{%#", index + 1) == index + 1;
    escaped += starts_code ? "{{ '{' }}" : std::string{text[index]};
  }
  return escaped;
}

Json dbt_entry(const std::string& name, const LakeComment& comment, Json meta) {
  Json entry{{"name", as_jinja_text(name)}};
  set_unless_empty(entry, "description", as_jinja_text(comment.description));
  set_unless_empty(meta, "owner", as_jinja_text(comment.owner));
  if (comment.mask) meta["mask"] = to_string(*comment.mask);
  Json config;
  set_unless_empty(config, "tags", json_array(comment.tags, as_jinja_text));
  set_unless_empty(config, "meta", std::move(meta));
  set_unless_empty(entry, "config", std::move(config));
  return entry;
}

Json dbt_column(const ColumnDescription& column) {
  Json entry = dbt_entry(column.name, column.comment, Json::object());
  if (column.type != "list" && column.type != "struct" && column.type != "map")
    entry["data_type"] = column.type;
  entry["quote"] = true;  // A test on a column such as `order` would otherwise not parse.
  return entry;
}

}  // namespace

Json make_dbt_sources(const TableDescriptions& tables) {
  std::map<std::string, Json> by_schema;
  for (const auto& [key, table] : tables) {
    if (!table.load) continue;
    Json entry = dbt_entry(table.name, table.comment, {{"load", table.load->text()}});
    entry["columns"] = json_array(table.columns, dbt_column);
    by_schema[as_jinja_text(table.schema)].push_back(std::move(entry));
  }
  Json sources = Json::array();
  for (const auto& [schema, entries] : by_schema)
    sources.push_back({{"name", schema}, {"database", "lake"}, {"schema", schema}, {"tables", entries}});
  return {{"version", 2}, {"sources", sources}};
}

}  // namespace freshet::cli
