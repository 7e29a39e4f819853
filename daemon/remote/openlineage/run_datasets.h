// What a run has read and written, from the config and from the catalog that freshet keeps.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "config/model/config.h"
#include "control/openlineage_queue.h"
#include "lake/check_results.h"
#include "lake/run_landings.h"
#include "lake/table_descriptions.h"
#include "remote/openlineage/dataset_names.h"

namespace freshet::remote {

struct Dataset {
  LakeComment comment;
  std::vector<ColumnDescription> columns;
  std::optional<std::int64_t> rows;  // That the run has read from an input, or written to an output.
  std::optional<std::int64_t> snapshot;
  std::vector<CheckResult> checks;
  std::set<DatasetName> sources;  // Of an output: the inputs, or the other outputs, that it is made from.
};

struct RunDatasets {
  std::map<DatasetName, Dataset> inputs;
  std::map<DatasetName, Dataset> outputs;
};

// At a run's start, the outputs are those that the load declares. At its end, they are those that it has
// worked on. `config` need not have the run's load.
RunDatasets find_run_datasets(Database& database, const Config& config, const DatasetNamer& namer,
                              const QueuedRunEvent& event, const RunWithLandings& run);

}  // namespace freshet::remote
