#include "remote/openlineage/run_event.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "text/encodings.h"
#include "text/strings.h"

namespace freshet::remote {
namespace {

using EventJson = nlohmann::ordered_json;

constexpr const char* event_producer = "urn:freshet:" FRESHET_VERSION;
constexpr std::size_t largest_full_event = std::size_t{4} << 20U;

EventJson make_facet(const char* version, const char* type, const EventJson& fields,
                     const char* file = nullptr) {
  EventJson facet{{"_producer", event_producer},
                  {"_schemaURL", fmt::format("https://openlineage.io/spec/facets/{}/{}.json#/$defs/{}",
                                             version, file != nullptr ? file : type, type)}};
  facet.update(fields);
  return facet;
}

// A UUID of version 7. It depends only on the run, so an event that is sent twice has the same one.
std::string run_uuid(const RunIdAndToken& run, Instant started_at) {
  const std::string time = fmt::format(
      "{:012x}", std::chrono::floor<std::chrono::milliseconds>(started_at.time_since_epoch()).count());
  const std::string hash = sha256_hex(fmt::format("{} {}", run_id_number(run.id), run.token));
  return fmt::format("{}-{}-7{}-8{}-{}", time.substr(0, 8), time.substr(8, 4), hash.substr(0, 3),
                     hash.substr(3, 3), hash.substr(6, 12));
}

EventJson name_fields(const DatasetName& name) {
  return {{"namespace", name.name_space}, {"name", name.name}};
}

EventJson owner_fields(const std::string& owner) {
  return {{"owners", EventJson::array({EventJson{{"name", owner}}})}};
}

EventJson tag_list(const std::vector<std::string>& tags) {
  EventJson list = EventJson::array();
  for (const std::string& tag : tags)
    list.push_back({{"key", tag}, {"value", "true"}, {"source", "freshet"}});
  return list;
}

EventJson assertions_facet(const std::vector<CheckResult>& checks) {
  EventJson assertions = EventJson::array();
  for (const CheckResult& check : checks) {
    EventJson assertion{{"assertion", check.name}, {"success", check.status == CheckStatus::passed}};
    if (check.status != CheckStatus::passed) {
      assertion["severity"] = check.status == CheckStatus::blocked ? "error" : "warn";
      assertion["params"] = {{"outcome", to_string(check.status)}, {"failedRows", check.failed_rows}};
    }
    assertions.push_back(std::move(assertion));
  }
  return make_facet("1-2-0", "DataQualityAssertionsDatasetFacet", {{"assertions", assertions}});
}

EventJson dataset_facets(const Dataset& dataset) {
  EventJson facets = EventJson::object();
  EventJson fields = EventJson::array();
  EventJson tags = tag_list(dataset.comment.tags);
  for (const ColumnDescription& column : dataset.columns) {
    EventJson& field = fields.emplace_back(EventJson{{"name", column.name}});
    if (!column.type.empty()) field["type"] = column.type;
    if (!column.comment.description.empty()) field["description"] = column.comment.description;
    for (const EventJson& tag : tag_list(column.comment.tags)) tags.emplace_back(tag)["field"] = column.name;
  }
  if (!fields.empty()) facets["schema"] = make_facet("1-2-0", "SchemaDatasetFacet", {{"fields", fields}});
  if (!tags.empty()) facets["tags"] = make_facet("1-0-0", "TagsDatasetFacet", {{"tags", tags}});
  if (!dataset.comment.description.empty())
    facets["documentation"] =
        make_facet("1-1-0", "DocumentationDatasetFacet", {{"description", dataset.comment.description}});
  if (!dataset.comment.owner.empty())
    facets["ownership"] = make_facet("1-0-1", "OwnershipDatasetFacet", owner_fields(dataset.comment.owner));
  if (dataset.snapshot)
    facets["version"] = make_facet("1-0-1", "DatasetVersionDatasetFacet",
                                   {{"datasetVersion", std::to_string(*dataset.snapshot)}});
  return facets;
}

EventJson input_details(const Dataset& dataset) {
  EventJson facets = EventJson::object();
  if (dataset.rows)
    facets["inputStatistics"] =
        make_facet("1-0-0", "InputStatisticsInputDatasetFacet", {{"rowCount", *dataset.rows}});
  if (!dataset.checks.empty()) facets["dataQualityAssertions"] = assertions_facet(dataset.checks);
  return {{"facets", dataset_facets(dataset)}, {"inputFacets", facets}};
}

EventJson output_details(const Dataset& dataset) {
  EventJson facets = dataset_facets(dataset);
  // The standard has assertions only for inputs. To list the table as an input too would make it its own
  // source.
  if (!dataset.checks.empty()) facets["dataQualityAssertions"] = assertions_facet(dataset.checks);
  // Without this facet, a receiver takes every output to come from every input.
  EventJson sources = EventJson::array();
  for (const DatasetName& source : dataset.sources)
    sources.emplace_back(name_fields(source))["type"] = "DATASET";
  if (!sources.empty())
    facets["lineage"] = make_facet("1-0-0", "LineageDatasetFacet", {{"inputs", sources}}, "LineageFacet");
  EventJson of_output = EventJson::object();
  if (dataset.rows)
    of_output["outputStatistics"] =
        make_facet("1-0-2", "OutputStatisticsOutputDatasetFacet", {{"rowCount", *dataset.rows}});
  return {{"facets", facets}, {"outputFacets", of_output}};
}

EventJson job_facets(const Load* load) {
  EventJson facets{
      {"jobType", make_facet("2-0-4", "JobTypeJobFacet",
                             {{"processingType", "BATCH"}, {"integration", "FRESHET"}, {"jobType", "JOB"}})}};
  if (load == nullptr) return facets;
  if (!load->description.empty())
    facets["documentation"] =
        make_facet("1-1-0", "DocumentationJobFacet", {{"description", load->description}});
  if (!load->owner.empty())
    facets["ownership"] = make_facet("1-0-1", "OwnershipJobFacet", owner_fields(load->owner));
  if (!load->tags.empty())
    facets["tags"] = make_facet("1-0-0", "TagsJobFacet", {{"tags", tag_list(load->tags)}});
  return facets;
}

std::string failure_message(const RunEventFacts& facts) {
  const Run& run = facts.run.run;
  std::string message = fmt::format("run {} ended as {}", to_string(run.id), to_string(facts.event.status));
  if (facts.event.exit_code) message += fmt::format(" with exit code {}", *facts.event.exit_code);
  std::vector<std::string> failed;
  for (const LandingHistoryEntry& landing : facts.run.landings) {
    if (landing.status == "failed") failed.push_back(landing.entity);
  }
  if (!failed.empty()) message += "; these tables failed: " + join(failed);
  return message + fmt::format("; `freshet runs {}` has the reason", run.load.text());
}

EventJson run_facets(const RunEventFacts& facts) {
  const Run& run = facts.run.run;
  const auto tag = [](const char* key, const std::string& value) {
    return EventJson{{"key", key}, {"value", value}, {"source", "freshet"}};
  };
  const EventJson tags =
      EventJson::array({tag("run", to_string(run.id)), tag("origin", to_string(run.origin)),
                        tag("attempt", std::to_string(run.attempt))});
  EventJson facets{{"nominalTime",
                    make_facet("1-0-1", "NominalTimeRunFacet", {{"nominalStartTime", format_utc(run.slot)}})},
                   {"tags", make_facet("1-0-0", "TagsRunFacet", {{"tags", tags}})}};
  if (facts.event.status != RunStatus::running && facts.event.status != RunStatus::succeeded)
    facets["errorMessage"] =
        make_facet("1-0-1", "ErrorMessageRunFacet",
                   {{"message", failure_message(facts)}, {"programmingLanguage", "C++"}});
  return facets;
}

std::string dump_run_event(const RunEventFacts& facts, bool with_details) {
  const auto list = [with_details](const std::map<DatasetName, Dataset>& datasets, auto details_of) {
    EventJson entries = EventJson::array();
    for (const auto& [name, dataset] : datasets) {
      EventJson& entry = entries.emplace_back(name_fields(name));
      if (with_details) entry.update(details_of(dataset));
    }
    return entries;
  };
  const Run& run = facts.run.run;
  const EventJson event{
      {"eventType", event_type_for(facts.event.status)},
      {"eventTime", format_utc(facts.event.at)},
      {"producer", event_producer},
      {"schemaURL", "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent"},
      {"run",
       {{"runId", run_uuid(facts.event.run, run.started_at.value_or(run.slot))},
        {"facets", run_facets(facts)}}},
      {"job",
       {{"namespace", facts.job_namespace}, {"name", run.load.text()}, {"facets", job_facets(facts.load)}}},
      {"inputs", list(facts.datasets.inputs, input_details)},
      {"outputs", list(facts.datasets.outputs, output_details)}};
  return event.dump(-1, ' ', false, EventJson::error_handler_t::replace);
}

}  // namespace

std::string event_type_for(RunStatus status) {
  if (status == RunStatus::running) return "START";
  if (status == RunStatus::succeeded) return "COMPLETE";
  return status == RunStatus::cancelled ? "ABORT" : "FAIL";
}

std::string encode_run_event(const RunEventFacts& facts) {
  std::string text = dump_run_event(facts, true);
  return text.size() <= largest_full_event ? text : dump_run_event(facts, false);
}

}  // namespace freshet::remote
