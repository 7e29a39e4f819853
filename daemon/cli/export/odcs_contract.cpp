#include "cli/export/odcs_contract.h"

#include "cli/export/odcs_schema.h"
#include "cli/export/yaml_document.h"
#include "schedule/describe.h"

namespace freshet::cli {
namespace {

Json sla_of_duration(const char* property, Duration length, const char* description) {
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(length).count();
  const auto [unit, size] = seconds % 3600 == 0 ? std::pair{"h", 3600}
                            : seconds % 60 == 0 ? std::pair{"minutes", 60}
                                                : std::pair{"seconds", 1};
  return {{"property", property}, {"value", seconds / size}, {"unit", unit}, {"description", description}};
}

Json days_that_do_not_count(const std::vector<Calendar>& calendars) {
  CalendarDays all;
  for (const Calendar& calendar : calendars) {
    all.weekdays |= calendar->weekdays;
    all.dates.insert(calendar->dates.begin(), calendar->dates.end());
  }
  Json days = day_names(all.weekdays);
  for (const Date date : all.dates) days.push_back(format_date(date));
  return days;
}

Json sla_properties(const Load& load) {
  const Promise& promise = load.promise;
  Json properties = Json::array();
  if (promise.max_data_age)
    properties.push_back(
        sla_of_duration("latency", *promise.max_data_age, "The data is never older than this"));
  if (promise.ready_by)
    properties.push_back({{"property", "timeOfAvailability"},
                          {"value", format_time_of_day(*promise.ready_by)},
                          {"valueExt", load.zone.name()},
                          {"description", "By this time, the data is as of " +
                                              format_time_of_day(promise.data_since) + " or later"}});
  if (promise.max_age)
    properties.push_back(
        sla_of_duration("frequency", *promise.max_age, "The last successful run is never older than this"));
  properties.push_back(
      sla_of_duration("runGrace", promise.grace, "A run succeeds at most this long after it is due"));
  return properties;
}

Json contract_custom_properties(const Load& load) {
  Json properties = Json::array({odcs_custom_property("timezone", load.zone.name())});
  if (!load.after.empty())
    properties.push_back(odcs_custom_property(
        "after", json_array(load.after, [](const LoadName& name) { return name.text(); })));
  if (load.promise.max_data_age && !load.promise.not_counting.empty())
    properties.push_back(
        odcs_custom_property("latencyNotCounting", days_that_do_not_count(load.promise.not_counting)));
  return properties;
}

}  // namespace

Json make_odcs_contract(const Load& load, const std::string& version, const Json& tables) {
  Json contract{{"apiVersion", "v3.1.0"}, {"kind", "DataContract"},
                {"id", load.name.text()}, {"name", load.name.text()},
                {"version", version},     {"status", load.disabled ? "draft" : "active"}};
  set_unless_empty(contract, "domain", load.domain);
  if (!load.description.empty()) contract["description"] = {{"purpose", load.description}};
  set_unless_empty(contract, "tags", load.tags);
  if (!load.owner.empty())
    contract["team"] = {{"name", load.owner},
                        {"members", Json::array({Json{{"username", load.owner}, {"role", "owner"}}})}};
  if (!load.runbook.empty())
    contract["authoritativeDefinitions"] = Json::array({Json{{"type", "runbook"}, {"url", load.runbook}}});
  set_unless_empty(contract, "schema", tables);
  contract["slaProperties"] = sla_properties(load);
  contract["customProperties"] = contract_custom_properties(load);
  return contract;
}

}  // namespace freshet::cli
