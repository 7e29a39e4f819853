// A report as text.
#pragma once

#include "monitor/report.h"

namespace freshet {

using ReportRows = std::vector<std::vector<std::string>>;

// For people: headings, then a row for each of `lines`.
ReportRows report_rows(const std::vector<ReportLine>& lines, bool of_domains);

// No cell of it is a formula to a spreadsheet.
std::string report_as_csv(const PromiseReport& report);

std::string report_as_markdown(const PromiseReport& report, const Zone& zone);

// "Promises from 2027-01-01 00:00 to 2027-02-01 00:00 (UTC)"
std::string report_title(const PromiseReport& report, const Zone& zone);

}  // namespace freshet
