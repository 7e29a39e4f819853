#include "loader/connectors/table_connector.h"

#include <fmt/format.h>

#include <map>

#include "loader/connectors/table_landing.h"
#include "loader/duckdb/sql_text.h"
#include "loader/reporting/errors.h"
#include "text/strings.h"

namespace freshet::loader {
namespace {

// The name in the form that `table:` takes.
std::string dotted_name(const SourceTable& table) {
  return join_mapped(table.name, ".", [](const std::string& part) {
    return part.find_first_of(".\"") == std::string::npos ? part : quote_identifier(part);
  });
}

// `uses` counts the tables that have each name, in any schema.
std::string entity_name_of(const SourceTable& table, const std::map<std::string, int>& uses) {
  return uses.at(lower_case(table.name.back())) == 1 ? table.name.back()
                                                     : table.name.front() + "_" + table.name.back();
}

// Replaces the table of each foreign key by the name of its entity, and drops the keys to tables that are not
// listed.
void name_referenced_entities(SourceConstraints& constraints, const std::vector<SourceTable>& tables,
                              const std::map<std::string, int>& uses) {
  std::vector<SourceConstraints::ForeignKey> named;
  for (const auto& [column, table, key] : constraints.foreign_keys) {
    const auto parent = std::ranges::find(tables, table, &SourceTable::name);
    if (parent == tables.end() || (key.empty() && parent->key.size() != 1)) continue;
    named.push_back({column, {entity_name_of(*parent, uses)}, key.empty() ? parent->key.front() : key});
  }
  constraints.foreign_keys = std::move(named);
}

// Their connections to the source are not made here, and count towards max_connections too.
bool has_captured_entities(const LoadContext& context) {
  return std::ranges::count(context.load.lake_load()->entities, Entity::Extract::cdc, &Entity::extract) > 0;
}

}  // namespace

// A firewall or the server may have closed a connection that was idle during a long read or commit.
std::unique_ptr<Source> TableConnector::reuse_or_connect() {
  if (BootClock::now() - last_source_used_at_ > 2s) last_source_.reset();
  last_source_used_at_ = BootClock::now();
  return last_source_ ? std::move(last_source_) : connect_();
}

PreparedLandings TableConnector::prepare_landings(LoadContext& context, const AtomicEntityGroup& group,
                                                  EntityWatermarks& states) {
  std::unique_ptr<Source> source = reuse_or_connect();
  PreparedLandings prepared;
  prepared.landings.reserve(group.entities.size());  // Each cursor refers to its landing.
  std::vector<std::optional<Cursor>> cursors(group.entities.size());
  group.for_each([&](std::size_t index) {
    const Entity& entity = *group.entities[index];
    context.current_entity.set(entity.name);
    const PendingLanding& landing =
        prepared.landings.emplace_back(prepare_table_landing(context, *source, entity, states[entity.name]));
    if (!entity.cursor.empty()) cursors[index].emplace(entity, landing.schema);
    if (entity.extract == Entity::Extract::incremental) cursors[index]->read_source_clock(*source);
  });
  if (context.load.lake_load()->is_atomic) source->begin_snapshot();
  group.for_each([&](std::size_t index) {
    context.current_entity.set(group.entities[index]->name);
    continue_from_watermark(prepared.landings[index], fingerprint_of_table(prepared.landings[index]));
    read_batch_and_plan_landing(context, *source, prepared.landings[index], cursors[index]);
  });
  if (source->can_read_another_entity() && !has_captured_entities(context)) last_source_ = std::move(source);
  return prepared;
}

void TableConnector::discover(const std::function<void(const DiscoveredEntity&)>& report) {
  std::unique_ptr<Source> source = connect_();
  const std::vector<SourceTable> tables = source->list_tables();
  if (tables.empty()) throw std::runtime_error{"the source has no table that this account can read"};
  std::map<std::string, int> uses;
  for (const SourceTable& table : tables) ++uses[lower_case(table.name.back())];
  for (const SourceTable& table : tables) {
    DiscoveredEntity entity{
        .name = entity_name_of(table, uses), .location = dotted_name(table), .primary_key = table.key};
    if (entity.location != entity.name) entity.location_yaml_key = "table";
    try {
      entity.columns = source->describe({.name = entity.name, .table = table.name});
      entity.constraints = source->list_constraints(table);
      entity.comments = source->read_comments(table);
      name_referenced_entities(entity.constraints, tables, uses);
    } catch (const PermanentError& error) {
      entity.error = error.what();
    }
    report(entity);
    if (!entity.error) continue;
    // The error may have aborted a transaction. The old connection closes first, to stay within
    // max_connections.
    source.reset();
    source = connect_();
  }
}

std::unique_ptr<Connector> make_table_connector(SourceFactory connect) {
  return std::make_unique<TableConnector>(std::move(connect));
}

}  // namespace freshet::loader
