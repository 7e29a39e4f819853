#include "dbt/invocation.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "lake/location.h"
#include "os/file.h"
#include "os/process.h"
#include "store/store.h"

namespace freshet {
namespace {

constexpr const char* lake_profile_name = "freshet";

std::string lake_target_name(const DbtLoad& dbt) { return dbt.target.empty() ? "lake" : dbt.target; }

// A DuckDB of freshet's version finds freshet's extensions there, and so needs no network. Any other version
// downloads its own into the same folder.
void link_duckdb_extensions(const fs::path& folder) {
  const fs::path own = (sibling_program_path("..") / "lib/freshet/extensions").lexically_normal();
  fs::create_directories(folder);
  std::error_code built_without_the_loader;
  for (const auto& entry : fs::recursive_directory_iterator{own, built_without_the_loader}) {
    if (entry.is_directory()) continue;
    const fs::path link = folder / entry.path().lexically_relative(own);
    fs::create_directories(link.parent_path());
    fs::remove(link);
    fs::create_symlink(entry, link);
  }
}

}  // namespace

DbtWorkFolder::DbtWorkFolder(const fs::path& state_dir, const LoadName& load, const fs::path& project)
    : path_{state_dir / "dbt" / load.text()}, project_{project} {
  make_private_folder(path_.parent_path());
  // What dbt has parsed holds the project's path, and `freshet sync` checks each commit out in a new folder.
  const fs::path marker = path_ / "project";
  if (const std::string now = fs::weakly_canonical(project); read_marker_file(marker) != now) {
    fs::remove_all(path_ / "target");
    fs::create_directories(path_);
    write_marker_file(marker, now);
  }
  for (const fs::path& earlier : {manifest(), run_results(), log()}) fs::remove(earlier);
}

Environment DbtWorkFolder::write_lake_profile(const DbtLoad& dbt, const WriterAttachment& lake) const {
  // Every text goes through a variable, so that dbt evaluates none as Jinja. dbt hides the secret ones in its
  // output.
  Environment variables;
  const auto variable = [&variables](const std::string& name, const std::string& value, bool is_secret) {
    const std::string full_name = (is_secret ? "DBT_ENV_SECRET_FRESHET_" : "FRESHET_DBT_") + name;
    variables[full_name] = value;
    return fmt::format("{{{{ env_var('{}') }}}}", full_name);
  };
  const auto has_a_secret = [&lake](const std::string& value) {
    return std::ranges::any_of(lake.secrets, [&value](const std::string& secret) {
      return !secret.empty() && value.find(secret) != std::string::npos;
    });
  };

  link_duckdb_extensions(path_ / "extensions");
  // Otherwise a hook that names no database would write to DuckDB's memory, and its rows would be lost.
  nlohmann::json settings{{"search_path", "lake.main"}};
  for (const auto& [name, value] : lake.settings) settings[name] = variable(name, value, has_a_secret(value));
  const nlohmann::json attachment{{"path", variable("CATALOG", lake.catalog, has_a_secret(lake.catalog))},
                                  {"alias", "lake"},
                                  {"is_ducklake", true},
                                  {"options",
                                   {{"metadata_schema", catalog_schema},
                                    {"data_path", variable("DATA_PATH", lake.data_path, false)},
                                    {"override_data_path", true}}}};
  const nlohmann::json output{
      {"type", "duckdb"},
      {"path", ":memory:"},
      {"database", "lake"},
      {"schema", dbt.schema},
      // DuckDB uses every core for one model, and commits to a DuckLake go one at a time.
      {"threads", 1},
      {"config_options",
       {{"extension_directory", variable("EXTENSIONS", path_ / "extensions", false)},
        {"temp_directory", variable("SPILL", path_ / "spill", false)}}},
      {"extensions", lake.extensions},
      {"settings", settings},
      {"attach", nlohmann::json::array({attachment})}};
  const std::string target = lake_target_name(dbt);
  write_all(
      open_file(path_ / "profiles.yml", O_WRONLY | O_CREAT | O_TRUNC),
      nlohmann::json{{lake_profile_name, {{"target", target}, {"outputs", {{target, output}}}}}}.dump(2));
  return variables;
}

Command DbtWorkFolder::command(const DbtLoad& dbt, const fs::path& config_folder,
                               const std::vector<std::string>& only) const {
  const bool is_a_path = dbt.program.find('/') != std::string::npos;
  Command command{
      {is_a_path ? (config_folder / dbt.program).string() : dbt.program, dbt.command, "--project-dir",
       project_, "--target-path", path_ / "target", "--write-json", "--no-use-colors", "--log-path",
       path_ / "logs", "--log-format-file", "json", "--log-level-file", "error"},
      dbt.environment,
      project_};
  const auto add = [&command](const char* flag, const std::vector<std::string>& values) {
    if (!values.empty()) command.arguments.emplace_back(flag);
    command.arguments.insert(command.arguments.end(), values.begin(), values.end());
  };
  add("--profiles-dir", {dbt.profiles_dir.empty() ? path_ : config_folder / dbt.profiles_dir});
  if (dbt.profiles_dir.empty()) add("--profile", {lake_profile_name});
  if (!dbt.target.empty()) add("--target", {dbt.target});
  if (!only.empty()) add("--indirect-selection", {"empty"});
  add("--select", only.empty() ? dbt.select : only);
  command.environment.emplace("DBT_SEND_ANONYMOUS_USAGE_STATS", TextWithSecrets{{{.text = "false"}}});
  return command;
}

}  // namespace freshet
