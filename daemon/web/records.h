// What the API and the commands' --json both print, so that they agree.
#pragma once

#include "control/lineage.h"
#include "control/runs.h"
#include "monitor/explanation.h"
#include "monitor/report.h"
#include "web/json.h"

namespace freshet {

JsonFields json_fields(const Assessment& load);
JsonFields json_fields(const LandingRecord& landing);
JsonFields json_fields(const RunWithLandings& entry);
JsonFields json_fields(const Remedy& remedy);
JsonFields json_fields(const LineageStep& step);
JsonFields json_fields(const ReportLine& line);

template <typename Range>
JsonText json_objects(const Range& records) {
  return json_objects(records, [](const auto& record) { return json_fields(record); });
}

}  // namespace freshet
