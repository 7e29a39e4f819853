// What the files of a dbt project say without running dbt, for `validate` and `diff`. Jinja is not evaluated.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>

namespace freshet {

// True for SQL, Python, YAML and CSV files, except those that dbt itself writes. `path` is from the project's
// folder.
bool is_dbt_project_file(const std::filesystem::path& path);

// The contents of those files, by their path. A file that is over 1 MiB, or cannot be read, counts as empty.
using DbtProjectFiles = std::map<std::string, std::string>;
DbtProjectFiles read_dbt_project_files(const std::filesystem::path& project);

// Each "a.b" in a model's code, in lower case and without quotes. Comments are skipped. These include the
// tables that the model names without `source()`.
std::set<std::string> find_dotted_names(std::string_view code);

// The tables that the project may read, as "schema.table" in lower case, each with one file that reads it.
std::map<std::string, std::string> find_tables_read_by_dbt_project(const DbtProjectFiles& files);

}  // namespace freshet
