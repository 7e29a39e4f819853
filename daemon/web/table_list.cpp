#include "web/table_list.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "lake/orphans.h"
#include "text/strings.h"
#include "web/routes.h"

namespace freshet {
namespace {

constexpr std::size_t max_lineage_tables = 200;

const Load* load_of(const ListedTable& table, const Config& config) {
  return table.load ? config.find(*table.load) : nullptr;
}

std::vector<std::string> views_on(const ListedTable& table, const Config& config) {
  const Load* load = load_of(table, config);
  const Vault* vault = load != nullptr ? load->vault() : nullptr;
  std::vector<std::string> views;
  if (vault == nullptr) return views;
  for (const VaultTable& candidate : vault->tables) {
    if (lower_case(vault->lake_table(candidate)) != lower_case(table.name)) continue;
    for (const std::string& name : candidate.table_and_view_names()) {
      if (name != candidate.table_name()) views.push_back(vault->schema + "." + name);
    }
  }
  return views;
}

void add_lake_tables(const ApiRequest& request, std::vector<ListedTable>& tables) {
  std::map<std::string, std::string> problems = list_last_landing_failures(request.database());
  const auto orphans = list_orphaned_tables(request.database(), request.config());
  for (const CatalogTable& table : list_tables_with_dbt_models(request.database())) {
    ListedTable& listed = tables.emplace_back(
        ListedTable{table.full_name(),
                    table.load,
                    {table.data_as_of, table.as_of, problems[lower_case(table.full_name())]},
                    table.newest_record,
                    parse_lake_comment(table.comment),
                    table});
    listed.views = views_on(listed, request.config());
    listed.is_orphaned = orphans.contains(lower_case(listed.name));
  }
}

void add_outputs(const MonitorObservation& observation, const Load& load, std::vector<ListedTable>& tables) {
  std::map<std::string, ListedTable> outputs;
  const auto output_named = [&](const std::string& name) -> ListedTable& {
    return outputs
        .try_emplace(name, ListedTable{.name = name,
                                       .load = load.name,
                                       .comment = {load.description, load.owner, load.tags}})
        .first->second;
  };
  if (load.outputs) {
    for (const Entity& declared : load.outputs->tables) {
      LakeComment& comment = output_named(declared.name).comment;
      if (!declared.description.empty()) comment.description = declared.description;
      comment.add_tags(declared.tags);
    }
  }
  for (const TableDataAge& age : table_data_ages_of(observation, load.name)) {
    if (!age.is_only_reported && !outputs.contains(age.table)) continue;  // It has left the load file.
    ListedTable& output = output_named(age.table);
    output.facts = {age.data_as_of, observation.assessments->at(load.name).last_success};
    output.newest_record = age.newest_record;
    output.rows_written = age.rows_written;
  }
  for (auto& [name, output] : outputs) tables.push_back(std::move(output));
}

// A model that is a table of the lake has been listed already. A view of the lake is listed like an output.
void add_dbt_models(const ApiRequest& request, std::vector<ListedTable>& tables) {
  std::map<std::string, std::size_t> lake_tables;
  for (std::size_t index = 0; index < tables.size() && tables[index].in_lake; ++index)
    lake_tables.emplace(lower_case(tables[index].name), index);
  std::map<std::pair<LoadName, std::string>, std::optional<Instant>> ages;
  for (const auto& [name, load] : request.config().loads) {
    if (load.dbt() == nullptr) continue;
    for (const TableDataAge& age : table_data_ages_of(request.observation, name))
      ages[{name, age.table}] = age.data_as_of;
  }
  if (ages.empty()) return;
  for (const DbtModel& model : list_dbt_models(request.database())) {
    const auto age = ages.find({model.load, model.table});
    if (age == ages.end()) continue;
    const auto in_lake = model.is_in_lake ? lake_tables.find(lower_case(model.table)) : lake_tables.end();
    if (in_lake != lake_tables.end() && tables[in_lake->second].load != model.load) continue;
    ListedTable& listed = in_lake != lake_tables.end() ? tables[in_lake->second]
                                                       : tables.emplace_back(ListedTable{.load = model.load});
    const Load& load = request.config().at(model.load);
    listed.name = model.table;
    listed.facts = {age->second, model.built_at, model.problem};
    listed.comment = {model.description, load.owner, load.tags};
    listed.comment.add_tags(model.tags);
    listed.is_dbt_model = true;
  }
}

std::string origin_of_output(const Load& load) {
  if (load.command() != nullptr) return "its command";
  return load.http() != nullptr ? "its http job" : "a tool outside freshet";
}

}  // namespace

std::vector<ListedTable> list_all_tables(const ApiRequest& request) {
  std::vector<ListedTable> tables;
  if (const auto& lake = request.observation.overview.lake; lake && lake->guarded)
    add_lake_tables(request, tables);
  add_dbt_models(request, tables);
  for (const auto& [name, load] : request.config().loads) {
    if (load.dbt() == nullptr) add_outputs(request.observation, load, tables);
  }
  return tables;
}

std::vector<LineageStep> sources_of_table(const ListedTable& table, const std::vector<ListedTable>& all,
                                          const Lineage& lineage, const Config& config) {
  std::vector<LineageStep> steps;
  std::vector<const ListedTable*> found{&table};
  std::set<const ListedTable*> seen{&table};
  for (std::size_t next = 0; next < std::min(found.size(), max_lineage_tables); ++next) {
    const ListedTable& current = *found[next];
    if (current.in_lake || current.is_dbt_model) {
      if (const auto landed = lineage.find(lower_case(current.name)); landed != lineage.end())
        std::ranges::move(lineage_steps(lineage, landed->second), std::back_inserter(steps));
      continue;
    }
    const Load& load = config.at(current.load.value());
    if (load.data_upstreams.empty())
      steps.push_back({current.name, load.name.text(), origin_of_output(load)});
    for (const LoadName& upstream : load.data_upstreams) {
      const std::size_t steps_before = steps.size();
      for (const ListedTable& source : all) {
        if (source.load != upstream) continue;
        steps.push_back({current.name, load.name.text(), source.name, source.in_lake.has_value()});
        if (seen.insert(&source).second) found.push_back(&source);
      }
      if (steps.size() == steps_before)
        steps.push_back({current.name, load.name.text(), "the load " + upstream.text()});
    }
  }
  return steps;
}

std::vector<std::string> tables_built_from(const ListedTable& table, const std::vector<ListedTable>& all,
                                           const Lineage& lineage, const Config& config) {
  std::vector<std::string> names;
  for (const auto& [key, other] : lineage) {
    if ((table.in_lake || other.age_of_model) && other.sources.contains(lower_case(table.name)))
      names.push_back(other.table);
  }
  for (const ListedTable& other : all) {
    const Load* load = other.in_lake || other.is_dbt_model ? nullptr : load_of(other, config);
    if (load != nullptr && table.load && std::ranges::count(load->data_upstreams, *table.load) > 0)
      names.push_back(other.name);
  }
  return names;
}

}  // namespace freshet
