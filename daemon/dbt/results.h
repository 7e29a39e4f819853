// From dbt's results to what freshet stores, and to the outcome of the run. No I/O.
#pragma once

#include <string>

#include "dbt/artifacts.h"
#include "planner/run.h"

namespace freshet {

DbtRunRecord make_dbt_run_record(const DbtManifest& manifest, const DbtRunResults& results,
                                 const DbtRunInputs& inputs, const LoadName& load, bool reads_live_source);

// Whether a retry has a result for each node that it has asked for.
bool has_result_for_each(const std::vector<std::string>& selectors, const DbtManifest& manifest,
                         const DbtRunResults& results);

// Names what has failed. Only an error in running a node's SQL is retried.
Outcome outcome_of_dbt_results(const DbtManifest& manifest, const DbtRunResults& results);

// For a dbt that has stopped with `error`, and has no results.
Outcome outcome_of_fatal_dbt_error(const std::string& error, bool has_parsed_the_project);

}  // namespace freshet
