#include "cli/export/odcs_schema.h"

#include <algorithm>

#include "cli/export/yaml_document.h"
#include "config/model/declared_table.h"
#include "config/model/pii.h"
#include "text/strings.h"

namespace freshet::cli {
namespace {

std::string odcs_logical_type(const std::string& type) {
  if (type.ends_with("int") || type.ends_with("integer")) return "integer";
  if (type.starts_with("decimal") || type == "float" || type == "double") return "number";
  if (type.starts_with("timestamp")) return "timestamp";
  if (type.starts_with("time")) return "time";
  if (type == "date" || type == "boolean") return type;
  if (type == "list") return "array";
  return type == "struct" || type == "map" ? "object" : "string";
}

// The config keeps a check's values as text. A tool compares them with the column, so they need its type.
Json typed_check_value(const std::string& text, const Json& column) {
  const std::string type = column.value("logicalType", "");
  Json parsed = Json::parse(text, nullptr, false);
  // A number that would lose digits stays text.
  const bool is_number =
      parsed.is_number() && parsed.dump() == text && (type == "integer" || type == "number");
  return is_number || (parsed.is_boolean() && type == "boolean") ? parsed : Json(text);
}

Json metric_rule(const char* metric, const char* comparison = "mustBe", int limit = 0) {
  return {{"type", "library"}, {"metric", metric}, {comparison, limit}};
}

// For a check that the standard has no metric for. It has the keys of the load file.
Json freshet_rule(const char* kind, const Json& keys) {
  return {{"type", "custom"}, {"engine", "freshet"}, {"implementation", {{kind, keys}}}};
}

class OdcsTableBuilder {
 public:
  explicit OdcsTableBuilder(const Entity* entity) : entity_{entity} {}

  void add_column(const ColumnDescription& described) {
    Json& entry = column_named(described.name);
    if (!described.type.empty()) {
      entry["logicalType"] = odcs_logical_type(described.type);
      entry["physicalType"] = described.type;
    }
    describe_column(entry, described.comment);
  }

  void add_primary_key(const std::vector<std::string>& names) {
    for (int position = 0; const std::string& name : names)
      column(name).update({{"primaryKey", true}, {"primaryKeyPosition", ++position}});
  }

  // What the load file says is newer than the comments in the lake.
  void add_entity() {
    for (const auto& [name, options] : entity_->columns) {
      if (!options.exclude)
        describe_column(column(name), {options.description, "", options.tags, options.mask});
    }
    // An appended table has every version of a row.
    if (entity_->write != Entity::Write::append) add_primary_key(entity_->primary_key);
    for (const Check& check : entity_->checks)
      std::visit([&](const auto& rule) { this->add_check(check, rule); }, check.rule);
    if (!are_all_columns_pii(*entity_)) return;
    for (Json& entry : columns_) {
      if (!is_metadata_column(entry.at("name").get<std::string>())) entry["classification"] = "pii";
    }
  }

  void write_into(Json& table) const {
    set_unless_empty(table, "properties", columns_);
    set_unless_empty(table, "quality", table_rules_);
  }

 private:
  // A load file may use the name that a column has at the source.
  Json& column(const std::string& name) {
    return column_named(entity_ != nullptr ? entity_->lake_column_name(name) : name);
  }

  // Adds the column if the table does not have it yet.
  Json& column_named(const std::string& name) {
    const auto [position, is_new] = positions_.try_emplace(lower_case(name), columns_.size());
    if (is_new) columns_.push_back({{"name", name}});
    return columns_.at(position->second);
  }

  static void describe_column(Json& entry, const LakeComment& comment) {
    set_unless_empty(entry, "description", comment.description);
    set_unless_empty(entry, "tags", comment.tags);
    if (contains_ignoring_case(comment.tags, "pii")) entry["classification"] = "pii";
    if (comment.mask)
      entry["customProperties"] = Json::array({odcs_custom_property("mask", to_string(*comment.mask))});
  }

  static void add_rule(Json& rules, const Check& check, const Json& rule) {
    Json& added = rules.emplace_back(
        Json{{"name", check.name}, {"severity", check.on_fail == Check::OnFail::warn ? "warning" : "error"}});
    added.update(rule);
    if (check.on_fail == Check::OnFail::quarantine)
      added["customProperties"] = Json::array({odcs_custom_property("onFail", "quarantine")});
  }

  void add_check(const Check& check, const check::NotNull& rule) {
    for (const std::string& name : rule.columns) {
      if (check.on_fail != Check::OnFail::warn) column(name)["required"] = true;
      add_rule(column(name)["quality"], check, metric_rule("nullValues"));
    }
  }

  void add_check(const Check& check, const check::AcceptedValues& rule) {
    Json& entry = column(rule.column);
    Json metric = metric_rule("invalidValues");
    metric["arguments"]["validValues"] = json_array(
        rule.values, [&entry](const std::string& value) { return typed_check_value(value, entry); });
    add_rule(entry["quality"], check, metric);
  }

  void add_check(const Check& check, const check::Range& rule) {
    Json& entry = column(rule.column);
    Json limits;
    for (const auto& [key, option, text] :
         {std::tuple{"min", "minimum", rule.min}, {"max", "maximum", rule.max}}) {
      if (text.empty()) continue;
      const Json limit = typed_check_value(text, entry);
      limits[key] = limit;
      if (limit.is_number() && check.on_fail != Check::OnFail::warn)
        entry["logicalTypeOptions"][option] = limit;
    }
    add_rule(entry["quality"], check, freshet_rule("range", limits));
  }

  void add_check(const Check& check, const check::References& rule) {
    add_rule(column(rule.column)["quality"], check,
             freshet_rule("references", {{"to", rule.load.text() + "." + rule.entity}, {"key", rule.key}}));
  }

  void add_check(const Check& check, const check::Unique& rule) {
    Json metric = metric_rule("duplicateValues");
    if (rule.columns.size() == 1) {
      Json& entry = column(rule.columns.front());
      if (check.on_fail != Check::OnFail::warn) entry["unique"] = true;
      add_rule(entry["quality"], check, metric);
      return;
    }
    for (const std::string& name : rule.columns)
      metric["arguments"]["properties"].push_back(column(name).at("name"));
    add_rule(table_rules_, check, metric);
  }

  void add_check(const Check& check, const check::RowCount& rule) {
    if (rule.min) add_rule(table_rules_, check, metric_rule("rowCount", "mustBeGreaterOrEqualTo", *rule.min));
    Json limits;
    if (rule.max_drop_percent) limits["max_drop_percent"] = *rule.max_drop_percent;
    if (rule.max_growth_percent) limits["max_growth_percent"] = *rule.max_growth_percent;
    // The default check spares small tables and reported deletes, so it is no promise.
    if (!limits.empty() && !rule.is_default) add_rule(table_rules_, check, freshet_rule("row_count", limits));
  }

  void add_check(const Check& check, const check::ExpressionCheck& rule) {
    add_rule(table_rules_, check, freshet_rule("expression", rule.sql));
  }

  void add_check(const Check& check, const check::Query& rule) {
    add_rule(table_rules_, check, freshet_rule("sql", rule.sql));
  }

  void add_check(const Check& check, const check::DataAsOfAdvanced& /*rule*/) {
    add_rule(table_rules_, check, freshet_rule("advanced", true));
  }

  const Entity* entity_;  // Null for a table that is neither an entity nor a declared output.
  Json columns_ = Json::array();
  std::map<std::string, std::size_t> positions_;  // By the column's name in lower case.
  Json table_rules_ = Json::array();
};

std::vector<std::string> vault_table_key(const Vault& vault, const std::string& name) {
  for (const VaultTable& table : vault.tables) {
    const bool has_one_row_for_each_key =
        table.kind == VaultTable::Kind::hub || table.kind == VaultTable::Kind::link;
    if (has_one_row_for_each_key && vault.lake_table(table) == name) return {table.hash_key()};
  }
  return {};
}

}  // namespace

Json make_odcs_table(const Load& load, const std::string& name, const TableDescription* in_lake) {
  const Entity* entity = find_declared_table(load, name);
  LakeComment comment = in_lake != nullptr ? in_lake->comment : LakeComment{};
  if (entity != nullptr) comment = {.description = entity->description, .tags = entity->tags};

  OdcsTableBuilder builder{entity};
  if (in_lake != nullptr) {
    for (const ColumnDescription& column : in_lake->columns) builder.add_column(column);
  }
  if (entity != nullptr) builder.add_entity();
  if (load.vault() != nullptr) builder.add_primary_key(vault_table_key(*load.vault(), name));

  Json table{
      {"name", load.uses_the_lake() ? name.substr(name.find('.') + 1) : name},
      {"physicalName", name},
      {"logicalType", "object"},
      {"physicalType", entity != nullptr && entity->files && !load.uses_the_lake() ? "file" : "table"}};
  set_unless_empty(table, "description", comment.description);
  set_unless_empty(table, "tags", comment.tags);
  builder.write_into(table);
  return table;
}

}  // namespace freshet::cli
