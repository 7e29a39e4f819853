#include "monitor/age_chain.h"

#include <algorithm>
#include <functional>

#include "planner/data_age.h"
#include "text/strings.h"

namespace freshet {
namespace {

constexpr std::size_t max_age_steps = 1'000;

const TableDataAge* oldest_table(const DataAgeInputs& inputs,
                                 const std::function<bool(const TableDataAge&)>& is_wanted) {
  const TableDataAge* oldest = nullptr;
  for (const TableDataAge& table : inputs.tables) {
    if (is_wanted(table) && (oldest == nullptr || table.data_as_of < oldest->data_as_of)) oldest = &table;
  }
  return oldest;
}

// The oldest of the tables that a vault table is built from. Null for any other table.
const TableDataAge* oldest_source_table(const DataAgeInputs& inputs, const std::string& table) {
  const auto lineage = inputs.lineage.find(lower_case(table));
  if (lineage == inputs.lineage.end() || lineage->second.age_of_model) return nullptr;
  return oldest_table(inputs, [&](const TableDataAge& one) {
    return lineage->second.sources.contains(lower_case(one.table));
  });
}

const Entity* entity_of(const Load& load, const std::string& table) {
  if (const LakeLoad* lake_load = load.lake_load()) {
    const auto found = std::ranges::find(lake_load->entities, table, &Entity::lake_table);
    return found == lake_load->entities.end() ? nullptr : &*found;
  }
  if (!load.outputs) return nullptr;
  const auto found = std::ranges::find(load.outputs->tables, table, &Entity::name);
  return found == load.outputs->tables.end() ? nullptr : &*found;
}

std::string describe_measure(const Load& load, const TableDataAge* table) {
  const Entity* entity = table != nullptr ? entity_of(load, table->table) : nullptr;
  if (table == nullptr || !table->measured_as_of) return "when its run started (data_as_of: run)";
  switch (entity != nullptr ? entity->data_as_of.kind : DataAgeMeasure::Kind::none) {
    case DataAgeMeasure::Kind::read:
      return "when the source was read";
    case DataAgeMeasure::Kind::file:
      return "the time of the newest file";
    case DataAgeMeasure::Kind::change:
      return "when a landing last changed a row";
    case DataAgeMeasure::Kind::column:
      return "the greatest value of the column " + entity->data_as_of.column;
    case DataAgeMeasure::Kind::query:
      return "the result of its data_as_of query";
    case DataAgeMeasure::Kind::none:
      break;
  }
  return "what the command wrote to $FRESHET_OUTPUT";
}

std::string why_unknown(const Load& load, const LoadState& state) {
  if (!state.last_success) return "it has not succeeded yet";
  if (load.uses_the_lake() || load.dbt() != nullptr || load.outputs || load.reads_live_source)
    return "no run has measured it yet";
  return "the load gives no evidence about its data: it has no outputs, no $FRESHET_OUTPUT and no "
         "data_as_of: run";
}

// What an age comes from: a load, perhaps one table of it, or else a reason that ends the chain.
struct AgeInput {
  LoadName load;
  const TableDataAge* table = nullptr;
  std::string reason;
};

AgeInput input_of_table(const DataAgeInputs& inputs, const Load& load, const TableDataAge* age,
                        const DataAgeLineageStep& step) {
  if (const TableDataAge* source = oldest_source_table(inputs, step.table)) return {source->load, source};
  const LoadName* upstream = upstream_with_oldest_data(load, inputs.states);
  const bool is_own_measure = age != nullptr && age->measured_as_of && age->measured_as_of == age->data_as_of;
  if (upstream != nullptr && !is_own_measure) return {*upstream};
  return {.reason =
              step.data_as_of ? describe_measure(load, age) : why_unknown(load, inputs.states.at(load.name))};
}

AgeInput input_of_model(const DataAgeInputs& inputs, const TableDataAge& model) {
  const auto lineage = inputs.lineage.find(lower_case(model.table));
  const InheritedAge build = lineage != inputs.lineage.end()
                                 ? lineage->second.age_of_model.value_or(InheritedAge{})
                                 : InheritedAge{};
  if (build.load == LoadName{} && build.reason.empty()) return {.reason = "dbt has not built it yet"};
  if (build.as_of > model.data_as_of) return {.reason = "its newer data has failed a test"};
  if (!build.reason.empty()) return {.reason = build.reason};
  if (!inputs.states.contains(build.load))
    return {.reason = "read from " + (build.table.empty() ? build.load.text() : build.table)};
  return {build.load, oldest_table(inputs, [&build](const TableDataAge& one) {
            return one.load == build.load && one.table == build.table;
          })};
}

}  // namespace

std::vector<DataAgeLineageStep> trace_data_age(const DataAgeInputs& inputs, const LoadName& load,
                                               const std::string& table) {
  std::vector<DataAgeLineageStep> steps;
  LoadName name = load;
  const TableDataAge* age = oldest_table(inputs, [&](const TableDataAge& one) {
    return one.load == load && (table.empty() || one.table == table);
  });
  while (steps.size() < max_age_steps) {
    const LoadState& state = inputs.states.at(name);
    DataAgeLineageStep& step = steps.emplace_back(
        age != nullptr ? DataAgeLineageStep{name, age->table, age->data_as_of, age->newest_record}
                       : DataAgeLineageStep{name, "", state.data_as_of});
    const Load* current = inputs.config.find(name);
    if (current == nullptr) {
      step.reason = "its load is not in the config";
      break;
    }
    const AgeInput input = current->dbt() != nullptr && age != nullptr
                               ? input_of_model(inputs, *age)
                               : input_of_table(inputs, *current, age, step);
    if (!input.reason.empty()) {
      step.reason = input.reason;
      break;
    }
    const TableDataAge* source = input.table;
    name = input.load;
    age = source != nullptr ? source
                            : oldest_table(inputs, [&](const TableDataAge& one) { return one.load == name; });
    const auto upstream_as_of = age != nullptr ? age->data_as_of : inputs.states.at(name).data_as_of;
    step.reason = "read from " + (source != nullptr ? source->table : name.text());
    if (upstream_as_of > step.data_as_of)
      step.reason = "it has not read the newer data of " +
                    (name == step.load && age != nullptr ? age->table : name.text()) + " yet";
  }
  return steps;
}

}  // namespace freshet
