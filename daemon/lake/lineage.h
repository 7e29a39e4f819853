// Where each table of the lake and each dbt model comes from. This is based on past runs, not on the current
// load files.
#pragma once

#include <map>
#include <set>
#include <string>

#include "database/database.h"
#include "lake/dbt_models.h"

namespace freshet {

struct TableLineage {
  std::string table;
  LoadName load;
  std::string origin;  // A source outside the lake: "postgres public.students". Empty for a vault table or a
                       // dbt model.
  std::set<std::string> sources;             // The tables that it reads, as keys of the Lineage map.
  std::optional<InheritedAge> age_of_model;  // Only for a dbt model.
  bool is_in_lake = true;
};

// By "schema.table" in lower case.
using Lineage = std::map<std::string, TableLineage>;
Lineage read_lineage(Database& database);

struct LineageStep {
  std::string table;
  std::string load;
  std::string source;
  bool source_is_in_lake = false;  // Whether `source` is a table of the lake.
  int depth = 0;                   // How many tables lie between `table` and the one that was asked about.
};

// Depth first. The sources of a table are listed only where it is first reached.
std::vector<LineageStep> lineage_steps(const Lineage& lineage, const TableLineage& table_lineage);

}  // namespace freshet
