// The data_as_of of each dbt model: the oldest among the sources that the model depends on. No I/O.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "dbt/artifacts.h"

namespace freshet {

class DbtModelAges {
 public:
  // `built` has the ids of the models that this run of `load` has built.
  DbtModelAges(const DbtManifest& manifest, const DbtRunInputs& inputs, LoadName load, bool reads_live_source,
               std::set<std::string> built);

  // The age that a model has if this run has built it.
  InheritedAge age_of(const DbtNode& model);
  // The tables that it reads directly, or through ephemeral models.
  [[nodiscard]] std::vector<std::string> sources_of(const DbtNode& model) const;

 private:
  // Nothing for data that has no age, such as a seed.
  using Age = std::optional<InheritedAge>;

  Age oldest_input_of(const DbtNode& node);
  Age age_when_read(const std::string& id, const DbtNode& node);
  [[nodiscard]] InheritedAge age_of_source(const DbtNode& source) const;
  [[nodiscard]] InheritedAge age_of_unknown_input(const std::vector<InheritedAge>& possible_writers,
                                                  std::string why_unknown) const;
  [[nodiscard]] std::vector<const TableOfKnownAge*> tables_named_in_code(const DbtNode& node) const;
  [[nodiscard]] const TableOfKnownAge* find_table(const DbtNode& node) const;
  [[nodiscard]] const TableOfKnownAge* find_table(const std::string& name, bool is_in_lake) const;

  const DbtManifest& manifest_;
  const DbtRunInputs& inputs_;
  LoadName load_;
  bool reads_live_source_;
  std::set<std::string> built_;
  std::multimap<std::string, const TableOfKnownAge*> tables_;  // By their names in lower case.
  std::map<const DbtNode*, Age> oldest_inputs_;
};

}  // namespace freshet
