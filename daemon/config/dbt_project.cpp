#include "config/dbt_project.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <vector>

#include "config/yaml/limits.h"
#include "config/yaml/tree.h"
#include "os/file.h"
#include "text/strings.h"

namespace freshet {
namespace {

constexpr std::size_t max_dbt_project_files = 50'000;

bool is_outside_the_dbt_sources(const fs::path& path) {
  return std::ranges::count(std::array{"target", "logs", "dbt_packages"}, *path.begin()) > 0 ||
         std::ranges::any_of(path, [](const fs::path& part) { return part.string().starts_with('.'); });
}

bool is_part_of_sql_name(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c < 0;
}

// The words of SQL or Jinja in lower case, and each other character as a token of its own.
std::vector<std::string> tokens_without_quotes(std::string_view code) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 3> comments{
      {{"--", "\n"}, {"/*", "*/"}, {"{#", "#}"}}};
  std::vector<std::string> tokens;
  while (!code.empty()) {
    const auto* comment =
        std::ranges::find_if(comments, [code](const auto& marks) { return code.starts_with(marks.first); });
    const auto word =
        static_cast<std::size_t>(std::ranges::find_if_not(code, is_part_of_sql_name) - code.begin());
    std::size_t length = std::max<std::size_t>(word, 1);
    if (comment != comments.end()) {
      length = std::min(code.find(comment->second, 2), code.size());
    } else if (std::string_view{" \t\r\n\"'`"}.find(code.front()) == std::string_view::npos) {
      tokens.push_back(lower_case(code.substr(0, length)));
    }
    code.remove_prefix(length);
  }
  return tokens;
}

const YamlNode& yaml_member(const YamlNode& mapping, std::string_view name) {
  static const YamlNode absent;
  const auto found = std::ranges::find_if(
      mapping.entries, [name](const YamlNode::Entry& entry) { return entry.key->text == name; });
  return found == mapping.entries.end() ? absent : *found->value;
}

std::string text_or_name(const YamlNode& mapping, std::string_view key) {
  const std::string& text = yaml_member(mapping, key).text;
  return lower_case(text.empty() ? yaml_member(mapping, "name").text : text);
}

// "schema.table", by the two arguments of source() joined with a dot.
std::map<std::string, std::string> find_declared_dbt_sources(const DbtProjectFiles& files) {
  std::map<std::string, std::string> tables;
  for (const auto& [path, text] : files) {
    if (!path.ends_with(".yml") && !path.ends_with(".yaml")) continue;
    DiagnosticCollector left_to_dbt{path};
    const YamlRef root = parse_yaml(decode_config_file(path, text), left_to_dbt);
    if (!root) continue;
    for (const YamlRef& source : yaml_member(*root, "sources").items) {
      for (const YamlRef& table : yaml_member(*source, "tables").items)
        tables[text_or_name(*source, "name") + "." + text_or_name(*table, "name")] =
            text_or_name(*source, "schema") + "." + text_or_name(*table, "identifier");
    }
  }
  return tables;
}

}  // namespace

bool is_dbt_project_file(const fs::path& path) {
  constexpr std::array endings{".sql", ".py", ".yml", ".yaml", ".csv"};
  return std::ranges::count(endings, path.extension()) > 0 && !is_outside_the_dbt_sources(path);
}

DbtProjectFiles read_dbt_project_files(const fs::path& project) {
  DbtProjectFiles files;
  std::error_code error;
  std::size_t entries = 0;
  for (fs::recursive_directory_iterator entry{project, fs::directory_options::skip_permission_denied, error},
       end;
       entry != end && ++entries <= max_dbt_project_files; entry.increment(error)) {
    const fs::path path = entry->path().lexically_relative(project);
    if (is_outside_the_dbt_sources(path)) {
      entry.disable_recursion_pending();
    } else if (is_dbt_project_file(path)) {
      try {
        files.emplace(path, read_file(*entry, limits::load_file_bytes));
      } catch (const std::runtime_error&) {
        files.emplace(path, "");
      }
    }
  }
  return files;
}

std::set<std::string> find_dotted_names(std::string_view code) {
  const std::vector<std::string> tokens = tokens_without_quotes(code);
  std::set<std::string> names;
  for (std::size_t dot = 1; dot + 1 < tokens.size(); ++dot) {
    if (tokens[dot] == ".") names.insert(tokens[dot - 1] + "." + tokens[dot + 1]);
  }
  return names;
}

std::map<std::string, std::string> find_tables_read_by_dbt_project(const DbtProjectFiles& files) {
  const std::map<std::string, std::string> sources = find_declared_dbt_sources(files);
  std::map<std::string, std::string> readers;
  for (const auto& [path, text] : files) {
    if (!path.ends_with(".sql") && !path.ends_with(".py")) continue;
    for (const std::string& name : find_dotted_names(text)) readers.emplace(name, path);
    const std::vector<std::string> tokens = tokens_without_quotes(text);
    for (std::size_t at = 0; at + 4 < tokens.size(); ++at) {
      if (tokens[at] != "source" || tokens[at + 1] != "(" || tokens[at + 3] != ",") continue;
      if (const auto source = sources.find(tokens[at + 2] + "." + tokens[at + 4]); source != sources.end())
        readers.emplace(source->second, path);
    }
  }
  return readers;
}

}  // namespace freshet
