#include "dbt/artifacts.h"

#include <fmt/format.h>

#include <fstream>
#include <functional>
#include <nlohmann/json.hpp>

#include "config/dbt_project.h"
#include "config/yaml/limits.h"
#include "text/messages.h"
#include "text/strings.h"

namespace freshet {
namespace {

using Json = nlohmann::json;

constexpr std::uintmax_t max_dbt_artifact_bytes = std::uintmax_t{1} << 30U;
constexpr std::size_t max_dbt_nodes = 200'000;

// dbt leaves out a field, or makes it null, where it does not apply.
template <typename Value>
Value field_or_default(const Json& object, const char* pointer, Value otherwise = {}) {
  const Json::json_pointer path{pointer};
  return object.contains(path) && !object.at(path).is_null() ? object.at(path).get<Value>() : otherwise;
}

std::string text_field(const Json& object, const char* pointer) {
  auto text = field_or_default<std::string>(object, pointer);
  std::erase(text, '\0');  // Postgres cannot store it.
  return text;
}

void require_artifact_version(const Json& metadata, const fs::path& file, const std::string& version) {
  const std::string given = text_field(metadata, "/dbt_schema_version");
  if (given.ends_with("/" + version + ".json")) return;
  throw BadDbtArtifact{
      fmt::format("dbt {} wrote {} in the format {}, and freshet knows only {}; use a dbt that writes that "
                  "format, such as 1.8 to 1.11",
                  shorten(text_field(metadata, "/dbt_version"), 20), file.filename().string(),
                  quote(fs::path{given}.stem().string()), version)};
}

// Calls `take` with each object in the named sections, and keeps none. A manifest can have hundreds of
// megabytes. Returns the metadata.
Json for_each_artifact_entry(const fs::path& file, const std::string& version,
                             const std::set<std::string>& sections,
                             const std::function<void(const Json&)>& take) {
  const std::string name = file.filename();
  if (std::error_code error; fs::file_size(file, error) > max_dbt_artifact_bytes)
    throw BadDbtArtifact{error ? "dbt wrote no " + name : name + " is over the limit of 1 GiB"};
  std::string section;
  std::size_t entries = 0;
  const auto on_event = [&](int depth, Json::parse_event_t event, const Json& value) {
    if (depth == 1 && event == Json::parse_event_t::key) {
      section = value.get<std::string>();
      return section == "metadata" || sections.contains(section);
    }
    if (event != Json::parse_event_t::object_end) return true;
    if (depth == 1 && section == "metadata") require_artifact_version(value, file, version);
    if (depth != 2 || !sections.contains(section)) return true;
    if (++entries > max_dbt_nodes)
      throw BadDbtArtifact{fmt::format("{} is over the limit of {} nodes", name, max_dbt_nodes)};
    take(value);
    return false;
  };
  try {
    Json metadata = Json::parse(std::ifstream{file}, on_event).at("metadata");
    require_artifact_version(metadata, file, version);
    return metadata;
  } catch (const Json::exception&) {
    // The library's message quotes the file, which may hold a secret.
    throw BadDbtArtifact{name + " is cut short or damaged"};
  }
}

// A space, a comma or a + has a meaning in a selector, so ? stands for each such character.
std::string selector_pattern(std::string text) {
  std::ranges::replace_if(
      text,
      [](char c) {
        return c > 0 && std::isalnum(static_cast<unsigned char>(c)) == 0 && c != '_' && c != '.' && c != '-';
      },
      '?');
  return text;
}

DbtNode::Kind kind_of_dbt_node(const Json& node) {
  const std::string type = text_field(node, "/resource_type");
  const std::string materialized = text_field(node, "/config/materialized");
  if (type == "source") return DbtNode::Kind::source;
  if (type == "test" || type == "unit_test") return DbtNode::Kind::test;
  if ((type != "model" && type != "seed" && type != "snapshot") || materialized == "ephemeral")
    return DbtNode::Kind::other;
  return materialized == "view" ? DbtNode::Kind::view : DbtNode::Kind::table;
}

DbtNode read_dbt_node(const Json& json) {
  using Texts = std::vector<std::string>;
  DbtNode node{.kind = kind_of_dbt_node(json), .name = text_field(json, "/name")};
  // The name alone would also select a folder of that name.
  node.selector =
      fmt::format("fqn:{},file:{}", selector_pattern(join(field_or_default<Texts>(json, "/fqn"), ".")),
                  selector_pattern(fs::path{text_field(json, "/original_file_path")}.filename()));
  node.parents = field_or_default<Texts>(json, "/depends_on/nodes");
  node.tested_node = text_field(json, "/attached_node");
  if (node.kind == DbtNode::Kind::test) return node;

  const bool is_source = node.kind == DbtNode::Kind::source;
  node.database = text_field(json, "/database");
  node.table = text_field(json, "/schema") + "." + text_field(json, is_source ? "/identifier" : "/alias");
  node.names_in_code = find_dotted_names(text_field(json, "/raw_code"));
  const std::string type = text_field(json, "/resource_type");
  node.passes_age = type != "seed" && type != "function";
  for (const char* place : {"/meta/freshet/data", "/config/meta/freshet/data", "/source_meta/freshet/data"})
    node.passes_age = node.passes_age && field_or_default<Json>(json, place, true) != false;
  if (!node.is_model()) return node;

  if (node.table.size() > limits::identifier_bytes)
    throw BadDbtArtifact{fmt::format("the name of the model {} is over the limit of {} bytes",
                                     quote(node.table), limits::identifier_bytes)};
  node.description = trim(text_field(json, "/description"));
  node.tags = field_or_default<Texts>(json, "/tags");
  for (const Json& column : field_or_default<Json>(json, "/columns", Json::object()))
    node.columns.push_back({text_field(column, "/name"), text_field(column, "/data_type"),
                            std::string{trim(text_field(column, "/description"))},
                            field_or_default<Texts>(column, "/tags")});
  return node;
}

void give_models_distinct_names(DbtManifest& manifest) {
  std::map<std::string, int> uses;
  for (const auto& [id, node] : manifest.nodes) uses[node.table] += node.is_model() ? 1 : 0;
  for (auto& [id, node] : manifest.nodes) {
    if (node.is_model() && !node.is_in_lake && uses[node.table] > 1)
      node.table = node.database + "." + node.table;
  }
}

// Any other word, such as "partial success", must not count as built.
DbtNodeResult::Status parse_dbt_status(const std::string& word) {
  using Status = DbtNodeResult::Status;
  if (word == "success" || word == "pass" || word == "no-op") return Status::succeeded;
  if (word == "warn") return Status::warned;
  if (word == "fail") return Status::failed;
  return word == "skipped" ? Status::skipped : Status::error;
}

}  // namespace

DbtManifest read_dbt_manifest(const fs::path& file) {
  DbtManifest manifest;
  const Json metadata = for_each_artifact_entry(
      file, "v12", {"nodes", "sources", "unit_tests", "functions"}, [&manifest](const Json& node) {
        manifest.nodes.emplace(text_field(node, "/unique_id"), read_dbt_node(node));
      });
  manifest.invocation_id = text_field(metadata, "/invocation_id");
  const bool is_duckdb = text_field(metadata, "/adapter_type") == "duckdb";
  for (auto& [id, node] : manifest.nodes) node.is_in_lake = is_duckdb && lower_case(node.database) == "lake";
  give_models_distinct_names(manifest);
  return manifest;
}

DbtRunResults read_dbt_run_results(const fs::path& file) {
  DbtRunResults run;
  const Json metadata = for_each_artifact_entry(file, "v6", {"results"}, [&run](const Json& result) {
    run.results.push_back({text_field(result, "/unique_id"), parse_dbt_status(text_field(result, "/status")),
                           field_or_default<std::int64_t>(result, "/failures"),
                           text_field(result, "/message")});
  });
  run.invocation_id = text_field(metadata, "/invocation_id");
  run.written_at = parse_rfc3339(text_field(metadata, "/generated_at"));
  return run;
}

std::string read_fatal_dbt_error(const fs::path& log) {
  std::ifstream lines{log};
  for (std::string line; std::getline(lines, line);) {
    const Json event = Json::parse(line, nullptr, false);
    if (field_or_default<Json>(event, "/info/name") == "MainEncounteredError")
      return text_field(event, "/data/exc");
  }
  return "";
}

}  // namespace freshet
