#include "web/table_state.h"

#include <fmt/core.h>

#include <algorithm>

#include "planner/data_age.h"

namespace freshet {
namespace {

// Whether the load's promises about runs would hold if the run at `written_at` had been a success.
bool keeps_run_promise(Instant written_at, const Load& load, const LoadAssessments& assessments,
                       Instant now) {
  const auto owed = load.timetable ? load.timetable->next_after(written_at) : std::nullopt;
  if (load.promise.run_deadline(owed, written_at).value_or(Instant::max()) <= now) return false;
  if (load.timetable)
    return !owed || *owed > now || assessments.at(load.name).freshness != Freshness::at_risk;
  return std::ranges::none_of(load.after, [&](const LoadName& name) {
    const LoadAssessment& upstream = assessments.at(name);
    return upstream.is_in_trouble() || upstream.last_success > written_at;
  });
}

TableState state_apart_from_failure(const TableStateInputs& table, const Load& load,
                                    const LoadAssessments& assessments, Instant now) {
  const LoadAssessment& whole = assessments.at(load.name);
  TableState of_load{whole.freshness, reason_with_root_cause(whole)};
  if (whole.freshness == Freshness::disabled || whole.freshness == Freshness::paused) return of_load;
  const Freshness unproven = whole.is_in_trouble() ? whole.freshness : Freshness::pending;
  if (!table.written_at) return {unproven, "it has not been written yet; " + of_load.reason};

  if (load.promise.is_about_data()) {
    if (!table.data_as_of) return {unproven, "the age of its data is unknown"};
    const Instant deadline = data_deadline(load, *table.data_as_of).value_or(Instant::max());
    const bool is_oldest = table.data_as_of <= whole.data_as_of;
    if (deadline <= now && (!is_oldest || whole.freshness != Freshness::stale)) {
      return {Freshness::stale, fmt::format("its data is as of {}, which is older than was promised",
                                            load.zone.format(*table.data_as_of))};
    }
    if (whole.has_data_trouble && is_oldest) return of_load;
  }
  if (!table.problem.empty() || whole.freshness == Freshness::held ||
      !keeps_run_promise(*table.written_at, load, assessments, now))
    return of_load;
  if (whole.freshness == Freshness::fresh && !whole.last_attempt_failed) return of_load;
  if (table.written_at > whole.last_success)
    return {Freshness::fresh, "it has landed, although its load has not succeeded"};
  if (whole.has_data_trouble)
    return {Freshness::fresh, "its data is new enough; another table of its load is older"};
  return of_load;
}

}  // namespace

TableState assess_table_state(const TableStateInputs& table, const Load& load,
                              const LoadAssessments& assessments, Instant now) {
  TableState state = state_apart_from_failure(table, load, assessments, now);
  if (!table.problem.empty())
    state.reason = (load.dbt() != nullptr ? "" : "its last landing failed: ") + table.problem;
  return state;
}

}  // namespace freshet
