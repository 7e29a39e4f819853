#include "config/parse/output_keys.h"

#include <set>

#include "config/keys/scalars.h"
#include "config/parse/age_keys.h"
#include "config/parse/check_keys.h"
#include "config/parse/connection_keys.h"
#include "config/parse/entity_keys.h"
#include "text/messages.h"
#include "text/strings.h"

namespace freshet {
namespace {

const KeyTable<Entity>& output_table_keys() {
  static const KeyTable<Entity> keys{{
      key("name", &Entity::name, types::identifier(),
          "The table's name in freshet's catalog. In a database, it is also the table that is measured")
          .required("dw.orders")
          .compared_elsewhere(),
      key("description", &Entity::description, types::sentence(), "What the table holds, for the catalog"),
      key("tags", &Entity::tags, types::tags(), "Labels for the table"),
  }};
  return keys;
}

Entity read_output_table(const Value& value, const Connection& source) {
  Entity entity;
  value.renamed("this output").read_mapping([&](Mapping& keys) {
    const bool has_name = output_table_keys().read(keys, entity);
    read_file_options(keys, source, entity);
    read_data_age_keys(keys, source, DataAgeMeasure::Kind::none, entity);
    if (const auto name = keys.given("name"); name && has_name && !entity.files)
      entity.table = read_table_name(*name).value_or(types::Texts{});
    read_checks(keys, CheckTargetKind::output, entity);
    if (const auto measure = keys.given("data_as_of");
        measure && entity.data_as_of.kind == DataAgeMeasure::Kind::change)
      measure->error("data_as_of: change is only for a table that freshet lands",
                     "write {column: NAME}, or a query");
  });
  return entity;
}

const KeyTable<DeclaredOutputs>& keys_under_outputs() {
  static const KeyTable<DeclaredOutputs> keys{{
      custom_key<DeclaredOutputs>("connection", describe_connection_yaml(), "Where the tables are")
          .required(R"({type: odbc, dsn: "${env:WAREHOUSE}"})")
          .read_by([](const Value& value, DeclaredOutputs& outputs) {
            outputs.connection = read_connection(value);
            if (outputs.connection.is_api())
              value.error("outputs are measured in a database or a folder, and not through an API",
                          "land the table with a lake load instead");
            return true;
          })
          .expanded_by(
              [](const DeclaredOutputs& outputs, const std::string& path, SettingsByKeyPath& settings) {
                add_connection_diff_settings(outputs.connection, path, settings);
              }),
      custom_key<DeclaredOutputs>(
          "tables",
          types::list_of(describe_table_yaml(output_table_keys().descriptions()), 1, limits::tables_per_load),
          "The tables that the load writes or watches")
          .required("[{name: dw.orders, data_as_of: {column: loaded_until}}]")
          .read_by([](const Value& value, DeclaredOutputs& outputs) {
            std::set<std::string> names;
            for (const Value& entry : value.one_or_list(limits::tables_per_load)) {
              const std::string& name =
                  outputs.tables.emplace_back(read_output_table(entry, outputs.connection)).name;
              if (!name.empty() && !names.insert(lower_case(name)).second)
                entry.error("the output " + quote(name) + " is listed twice", "keep one");
            }
            if (outputs.tables.empty()) value.error("tables names no table", "start each with '- name:'");
            return true;
          })
          .expanded_by(
              [](const DeclaredOutputs& outputs, const std::string& path, SettingsByKeyPath& settings) {
                for (const Entity& table : outputs.tables) {
                  const std::string table_path = path + "." + table.name;
                  settings.emplace(table_path, "measured");
                  add_entity_diff_settings(table, table_path + ".", settings);
                }
              }),
  }};
  return keys;
}

}  // namespace

const KeyTable<Load>& outputs_key_table() {
  static const KeyTable<Load> keys{{
      custom_key<Load>(
          "outputs", keys_under_outputs().type(),
          "The tables that a command or an `http` job writes, which freshet measures after the job. "
          "With no job, the load only measures them")
          .expanded_by([](const Load& load, const std::string& path, SettingsByKeyPath& settings) {
            if (load.outputs) keys_under_outputs().add_settings(*load.outputs, path + ".", settings);
          }),
      custom_key<Load>("data_as_of", types::one_of({"run"}),
                       "With `run`, you state that a successful run of the command, of dbt or of the `http` "
                       "job reads a live source")
          .shown_as([](const Load& load) { return load.reads_live_source ? "run" : ""; }),
  }};
  return keys;
}

void read_output_keys(Mapping& keys, const std::string& file_text, Load& load) {
  outputs_key_table().read(keys, load);
  const bool has_job = load.command() != nullptr || load.http() != nullptr || load.dbt() != nullptr;
  if (const auto value = keys.given("outputs")) {
    DeclaredOutputs outputs{.file_text = file_text};
    keys_under_outputs().read(*value, outputs);
    load.outputs = std::make_shared<const DeclaredOutputs>(std::move(outputs));
    if (load.uses_the_lake())
      value->error_at_key("outputs is only for a command, an http job, or a load with no job",
                          "remove it: freshet measures the tables that it lands itself");
    if (load.dbt() != nullptr)
      value->error_at_key(
          "outputs cannot be used with dbt, whose models are the load's tables",
          "to measure the project's sources, list them in a load of their own, and add that to after");
  }
  if (const auto value = keys.given("data_as_of")) {
    if (has_job) {
      load.reads_live_source = read_choice(*value, {"run"}).has_value();
    } else {
      value->error_at_key("data_as_of at the top of a load file is only for a command, dbt or an http job",
                          "give it to each entity or output instead");
    }
  }
}

const KeyTable<MeasureOnlyLoad>& key_table_for(const MeasureOnlyLoad& /*kind*/) {
  static const KeyTable<MeasureOnlyLoad> keys{std::vector<Key<MeasureOnlyLoad>>{}};
  return keys;
}

}  // namespace freshet
