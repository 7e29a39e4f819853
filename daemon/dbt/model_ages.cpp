#include "dbt/model_ages.h"

#include <algorithm>
#include <tuple>

#include "config/model/vault_view_names.h"
#include "text/strings.h"

namespace freshet {
namespace {

InheritedAge age_of_known_table(const TableOfKnownAge& table) {
  return {table.as_of, table.load, table.name};
}

}  // namespace

DbtModelAges::DbtModelAges(const DbtManifest& manifest, const DbtRunInputs& inputs, LoadName load,
                           bool reads_live_source, std::set<std::string> built)
    : manifest_{manifest},
      inputs_{inputs},
      load_{std::move(load)},
      reads_live_source_{reads_live_source},
      built_{std::move(built)} {
  for (const TableOfKnownAge& table : inputs.tables) tables_.emplace(lower_case(table.name), &table);
}

InheritedAge DbtModelAges::age_of(const DbtNode& model) {
  return oldest_input_of(model).value_or(InheritedAge{
      .as_of = inputs_.started_at, .reason = "when it was built, as it reads no source that has an age"});
}

std::vector<std::string> DbtModelAges::sources_of(const DbtNode& model) const {
  std::set<std::string> names;
  std::set<const DbtNode*> seen;
  for (std::vector next{&model}; !next.empty();) {
    const DbtNode& reader = *next.back();
    next.pop_back();
    for (const TableOfKnownAge* table : tables_named_in_code(reader)) names.insert(table->name);
    for (const std::string& id : reader.parents) {
      const auto found = manifest_.nodes.find(id);
      if (found == manifest_.nodes.end() || !seen.insert(&found->second).second) continue;
      const DbtNode& parent = found->second;
      const TableOfKnownAge* known = parent.kind == DbtNode::Kind::source ? find_table(parent) : nullptr;
      if (parent.kind == DbtNode::Kind::other) {
        next.push_back(&parent);
      } else {
        names.insert(known != nullptr ? known->name : parent.table);
      }
    }
  }
  return {names.begin(), names.end()};
}

DbtModelAges::Age DbtModelAges::oldest_input_of(const DbtNode& node) {
  const auto [stored, is_new] = oldest_inputs_.try_emplace(&node);
  Age& oldest = stored->second;
  if (!is_new) return oldest;
  // An unknown age is less than any instant.
  const auto consider = [&oldest](Age age) {
    if (age && (!oldest || age->as_of < oldest->as_of)) oldest = std::move(age);
  };
  for (const std::string& id : node.parents) {
    const auto parent = manifest_.nodes.find(id);
    consider(parent != manifest_.nodes.end()
                 ? age_when_read(id, parent->second)
                 : InheritedAge{.reason = "it reads " + id + ", which dbt does not describe"});
  }
  for (const TableOfKnownAge* table : tables_named_in_code(node)) consider(age_of_known_table(*table));
  // A model without a visible input may still read something, through a macro, a variable or a file.
  if (!oldest && node.passes_age && node.parents.empty())
    oldest = age_of_unknown_input(
        inputs_.upstreams, "the model " + node.table + " reads no source, model or table that freshet knows");
  return oldest;
}

DbtModelAges::Age DbtModelAges::age_when_read(const std::string& id, const DbtNode& node) {
  if (!node.passes_age) return std::nullopt;
  if (node.kind == DbtNode::Kind::source) return age_of_source(node);
  Age of_inputs = oldest_input_of(node);
  if (!of_inputs) return std::nullopt;
  if (node.is_model() && built_.contains(id)) return InheritedAge{of_inputs->as_of, load_, node.table};
  // A view or an ephemeral model reads its own inputs whenever it is read.
  if (node.kind != DbtNode::Kind::table) return of_inputs;
  if (const TableOfKnownAge* table = find_table(node)) return age_of_known_table(*table);
  return InheritedAge{.reason = "it reads the model " + node.table + ", which no dbt load has built"};
}

InheritedAge DbtModelAges::age_of_source(const DbtNode& source) const {
  if (const TableOfKnownAge* table = find_table(source)) return age_of_known_table(*table);
  return age_of_unknown_input(inputs_.opaque_upstreams, "it reads the source " + source.table +
                                                            ", which no load lands, declares or reports");
}

InheritedAge DbtModelAges::age_of_unknown_input(const std::vector<InheritedAge>& possible_writers,
                                                std::string why_unknown) const {
  if (!possible_writers.empty()) return std::ranges::min(possible_writers, {}, &InheritedAge::as_of);
  if (reads_live_source_)
    return {.as_of = inputs_.started_at, .reason = "when its run started (data_as_of: run)"};
  return {.reason = std::move(why_unknown)};
}

std::vector<const TableOfKnownAge*> DbtModelAges::tables_named_in_code(const DbtNode& node) const {
  std::vector<const TableOfKnownAge*> tables;
  for (const std::string& name : node.names_in_code) {
    // An incremental model may name itself.
    if (const TableOfKnownAge* table =
            name == lower_case(node.table) ? nullptr : find_table(name, node.is_in_lake))
      tables.push_back(table);
  }
  return tables;
}

const TableOfKnownAge* DbtModelAges::find_table(const DbtNode& node) const {
  const TableOfKnownAge* with_database =
      find_table(lower_case(node.database + "." + node.table), node.is_in_lake);
  return with_database != nullptr ? with_database : find_table(lower_case(node.table), node.is_in_lake);
}

// If several loads write or watch the table, the oldest age is the safe answer. But a load that is disabled
// or removed has usually handed the table over.
const TableOfKnownAge* DbtModelAges::find_table(const std::string& name, bool is_in_lake) const {
  const auto rank = [](const TableOfKnownAge& table) {
    return std::tuple{!table.is_load_enabled, table.as_of};
  };
  const TableOfKnownAge* best = nullptr;
  for (auto [entry, end] = tables_.equal_range(name); entry != end; ++entry) {
    const TableOfKnownAge& table = *entry->second;
    if (table.is_in_lake.value_or(is_in_lake) == is_in_lake && (best == nullptr || rank(table) < rank(*best)))
      best = &table;
  }
  const auto under_view = best == nullptr && is_in_lake ? table_under_vault_view(name) : std::nullopt;
  return under_view ? find_table(*under_view, true) : best;
}

}  // namespace freshet
