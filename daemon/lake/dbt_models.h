// What is stored about the models of dbt loads, and what a dbt run needs to know before it starts.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "control/locks.h"
#include "database/database.h"
#include "lake/landing_history_entry.h"

namespace freshet {

struct DbtColumn {
  std::string name;
  std::string type;  // Empty unless the project gives it.
  std::string description;
  std::vector<std::string> tags;
};

// An age, and the input from which it comes.
struct InheritedAge {
  std::optional<Instant> as_of;  // Nothing if it is unknown.
  LoadName load;                 // Empty if the age comes from no load.
  std::string table;             // Empty if it comes from the load as a whole.
  std::string reason;            // Empty if there is a load.
};

struct DbtModel {
  LoadName load;
  std::string table;
  bool is_in_lake = false;
  std::string description;
  std::vector<std::string> tags;
  std::vector<DbtColumn> columns;
  std::vector<std::string> sources;  // The tables that it reads directly.
  std::string problem;               // Why the last run did not build it.
  std::optional<Instant> built_at;   // When the run that last built it started.
  InheritedAge age;                  // Of that build.
};

// Without their columns.
std::vector<DbtModel> list_dbt_models(Database& database);

struct DbtColumnOfTable {
  LoadName load;
  std::string table;
  DbtColumn column;
};
// With a `table`, only the columns of the models of that name.
std::vector<DbtColumnOfTable> list_dbt_columns(Database& database,
                                               const std::optional<std::string>& table = std::nullopt);

// A table that a model may read.
struct TableOfKnownAge {
  LoadName load;
  std::string name;
  std::optional<bool> is_in_lake;  // Nothing for a table that a command has only reported.
  bool is_load_enabled = true;
  std::optional<Instant> as_of;
};

struct DbtRunInputs {
  Instant started_at;
  std::string project_hash;
  std::vector<TableOfKnownAge> tables;
  std::vector<InheritedAge> upstreams;  // The loads under `after` that pass their age on.
  // Those of them that may write tables of which freshet knows nothing: commands and remote jobs.
  std::vector<InheritedAge> opaque_upstreams;
  // For a retry of the same config and project: a selector for each node that is left to do. Otherwise empty.
  std::vector<std::string> unfinished;
};
// Call it before dbt starts. A table that lands in between is then counted with its older age.
DbtRunInputs read_dbt_run_inputs(Database& database, RunId run, const std::vector<LoadName>& data_upstreams,
                                 const std::string& project_hash);

struct DbtTestResult {
  std::string table;
  CheckResult result;
  bool has_run = true;  // A skipped test keeps its earlier result.
};

struct DbtRunRecord {
  std::string project_hash;
  std::vector<DbtModel> models;  // Those that were selected. Only those that were built have `built_at`.
  std::vector<DbtTestResult> tests;
  std::vector<std::string> unfinished;
  bool continues_an_attempt = false;  // Otherwise, the models and tests that are not listed are forgotten.
};
// Records all or nothing. Throws DatabaseError if the run has lost its lock.
void record_dbt_run(Database& database, RunIdAndToken run, const LoadName& load, const DbtRunRecord& record);

bool is_dbt_model(Database& database, const LoadName& load, const std::string& table);

}  // namespace freshet
