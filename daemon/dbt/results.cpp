#include "dbt/results.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "dbt/model_ages.h"
#include "text/messages.h"
#include "text/strings.h"

namespace freshet {
namespace {

using NodeStatus = DbtNodeResult::Status;

constexpr std::size_t most_node_names_in_a_reason = 5;
constexpr std::size_t most_bytes_of_a_dbt_message = 400;

// dbt starts each message with the kind of error.
bool is_dbt_compile_error(std::string_view message) {
  return std::ranges::any_of(std::array{"Compilation Error", "Parsing Error", "Found a cycle"},
                             [message](const char* start) { return trim(message).starts_with(start); });
}

std::string dbt_message_on_one_line(const std::string& message) {
  std::istringstream stream{message};
  return shorten(join({std::istream_iterator<std::string>{stream}, {}}, " "), most_bytes_of_a_dbt_message);
}

std::string describe_failed_nodes(std::vector<std::string> names, const char* noun,
                                  const char* what_happened) {
  std::ranges::sort(names);
  const std::size_t count = names.size();
  names.resize(std::min(count, most_node_names_in_a_reason));
  return fmt::format("the {}{} {}{} {}", noun, count == 1 ? "" : "s", join(names),
                     count > names.size() ? fmt::format(" and {} more", count - names.size()) : "",
                     what_happened);
}

// A test that is declared on a model belongs to that model. Any other belongs to each table that it reads.
std::set<std::string> tables_of_dbt_test(const DbtManifest& manifest, const DbtNode& test) {
  std::set<std::string> tables;
  for (const std::string& id : test.tested_node.empty() ? test.parents : std::vector{test.tested_node}) {
    if (const auto tested = manifest.nodes.find(id); tested != manifest.nodes.end())
      tables.insert(tested->second.table);
  }
  return tables;
}

CheckResult check_result_of(const DbtNode& test, const DbtNodeResult& result) {
  CheckResult check{.name = shorten(test.name, 255), .failed_rows = result.failed_rows};
  if (result.status == NodeStatus::succeeded || result.status == NodeStatus::skipped) return check;
  check.status = result.status == NodeStatus::warned ? CheckStatus::warned : CheckStatus::blocked;
  check.detail =
      result.status == NodeStatus::error
          ? "it could not run"
          : count_with_noun(static_cast<std::size_t>(std::max<std::int64_t>(result.failed_rows, 0)), "row");
  return check;
}

const char* noun_for(const DbtNode& node) {
  if (node.is_model()) return "model";
  return node.kind == DbtNode::Kind::test ? "test" : "step";
}

}  // namespace

DbtRunRecord make_dbt_run_record(const DbtManifest& manifest, const DbtRunResults& results,
                                 const DbtRunInputs& inputs, const LoadName& load, bool reads_live_source) {
  std::set<std::string> built;
  for (const DbtNodeResult& result : results.results) {
    if (result.status == NodeStatus::succeeded) built.insert(result.node);
  }
  DbtModelAges ages{manifest, inputs, load, reads_live_source, built};
  DbtRunRecord record{.project_hash = inputs.project_hash,
                      .continues_an_attempt = !inputs.unfinished.empty()};
  for (const DbtNodeResult& result : results.results) {
    const auto found = manifest.nodes.find(result.node);
    if (found == manifest.nodes.end()) continue;  // Such as an exposure.
    const DbtNode& node = found->second;
    const bool is_done = result.status == NodeStatus::succeeded || result.status == NodeStatus::warned;
    // dbt runs the hooks of a project by itself, whatever is selected.
    if (!is_done && !result.node.starts_with("operation.")) record.unfinished.push_back(node.selector);
    if (node.kind == DbtNode::Kind::test) {
      for (const std::string& table : tables_of_dbt_test(manifest, node))
        record.tests.push_back({table, check_result_of(node, result), result.status != NodeStatus::skipped});
    }
    if (!node.is_model()) continue;
    DbtModel& model = record.models.emplace_back(DbtModel{load, node.table, node.is_in_lake, node.description,
                                                          node.tags, node.columns, ages.sources_of(node)});
    if (built.contains(result.node)) {
      model.built_at = inputs.started_at;
      model.age = ages.age_of(node);
    } else {
      model.problem = result.status == NodeStatus::skipped
                          ? "dbt skipped it, because a model or a test before it failed"
                          : "dbt could not build it";
    }
  }
  return record;
}

bool has_result_for_each(const std::vector<std::string>& selectors, const DbtManifest& manifest,
                         const DbtRunResults& results) {
  std::set<std::string> missing{selectors.begin(), selectors.end()};
  for (const DbtNodeResult& result : results.results) {
    if (const auto node = manifest.nodes.find(result.node); node != manifest.nodes.end())
      missing.erase(node->second.selector);
  }
  return missing.empty();
}

// The database's own message may quote a private value, so it is left to the run's log.
Outcome outcome_of_dbt_results(const DbtManifest& manifest, const DbtRunResults& results) {
  std::map<std::pair<std::string, std::string>, std::vector<std::string>>
      names;  // By the noun and what happened.
  std::string compile_error;
  bool may_pass_next_time = false;
  std::size_t skipped_models = 0;
  for (const DbtNodeResult& result : results.results) {
    const auto found = manifest.nodes.find(result.node);
    const DbtNode node = found != manifest.nodes.end() ? found->second : DbtNode{.name = result.node};
    if (result.status == NodeStatus::skipped && node.is_model()) ++skipped_models;
    if (result.status != NodeStatus::failed && result.status != NodeStatus::error) continue;
    const bool does_not_compile = result.status == NodeStatus::error && is_dbt_compile_error(result.message);
    if (does_not_compile) compile_error = dbt_message_on_one_line(result.message);
    may_pass_next_time = may_pass_next_time || (result.status == NodeStatus::error && !does_not_compile);
    names[{noun_for(node), does_not_compile ? "did not compile" : "failed"}].push_back(shorten(node.name));
  }
  if (names.empty()) return {RunStatus::succeeded, 0};

  std::vector<std::string> parts;
  parts.reserve(names.size() + 2);
  for (const auto& [kind, failed] : names)
    parts.push_back(describe_failed_nodes(failed, kind.first.c_str(), kind.second.c_str()));
  if (skipped_models > 0) parts.push_back("dbt skipped " + count_with_noun(skipped_models, "model"));
  if (!compile_error.empty()) parts.push_back(compile_error);
  const int code_without_retry = compile_error.empty() ? exit_bad_data : exit_bad_configuration;
  return {RunStatus::failed, may_pass_next_time ? 1 : code_without_retry, join(parts, "; ")};
}

// After the project is parsed, the usual cause is a database that cannot be reached.
Outcome outcome_of_fatal_dbt_error(const std::string& error, bool has_parsed_the_project) {
  const bool is_permanent = !has_parsed_the_project || is_dbt_compile_error(error);
  return {RunStatus::failed, is_permanent ? exit_bad_configuration : 2,
          "dbt stopped: " + dbt_message_on_one_line(error)};
}

}  // namespace freshet
