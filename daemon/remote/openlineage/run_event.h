// A RunEvent of OpenLineage 2-0-2, as JSON. It holds names, types, comments and counts, and never a value of
// a row. So it has neither a run's reason nor the detail of a check, which may quote rows.
#pragma once

#include <string>

#include "remote/openlineage/run_datasets.h"

namespace freshet::remote {

struct RunEventFacts {
  const std::string& job_namespace;
  const QueuedRunEvent& event;
  const RunWithLandings& run;
  const Load* load;  // Null if the config does not have it.
  const RunDatasets& datasets;
};

// START, COMPLETE, ABORT or FAIL.
std::string event_type_for(RunStatus status);

// If the event would be larger than 4 MiB, its datasets have only their names.
std::string encode_run_event(const RunEventFacts& facts);

}  // namespace freshet::remote
