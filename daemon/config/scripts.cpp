#include "config/scripts.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "config/model/placeholders.h"
#include "config/model/shell_line.h"
#include "config/yaml/limits.h"
#include "os/file.h"
#include "text/messages.h"
#include "text/strings.h"

namespace freshet {
namespace {

using Words = std::vector<std::string>;

// The words of each program that the command runs. In a shell line, everything after a quote or a `cd` is
// left out, because only a shell can interpret it.
std::vector<Words> programs_of(const Command& command) {
  const auto line = shell_line_of(command.arguments);
  if (!line) return {command.arguments};
  const std::size_t end = line->find_first_of("\"'`\\(#<");
  std::string plain =
      end == std::string::npos ? *line : line->substr(0, line->find_last_of(" \t\n", end) + 1);
  std::ranges::replace_if(
      plain, [](char c) { return c == ';' || c == '|' || c == '&'; }, '\n');
  std::vector<Words> programs;
  std::istringstream lines{plain};
  for (std::string text; std::getline(lines, text);) {
    std::istringstream stream{text};
    Words words{std::istream_iterator<std::string>{stream}, {}};
    words.erase(words.begin(), std::ranges::find_if(words, [](const std::string& word) {
                  return word != "exec" && word.find('=') == std::string::npos;
                }));
    if (std::ranges::count(words, "cd") + std::ranges::count(words, "pushd") > 0) break;
    if (!words.empty()) programs.push_back(std::move(words));
  }
  return programs;
}

bool is_an_interpreter(const fs::path& program) {
  constexpr std::array names{"sh", "bash", "python", "Rscript", "node", "perl", "ruby", "php", "pwsh"};
  const std::string name = program.filename();
  return std::ranges::count(names, name.substr(0, name.find_first_of("0123456789"))) > 0;
}

// Only the files that the command is sure to need, and that it does not make itself.
Words required_scripts(const Command& command) {
  Words scripts;
  Words seen;
  for (const Words& words : programs_of(command)) {
    Words named;
    if (words.front().find('/') != std::string::npos && (seen.empty() || has_script_extension(words.front())))
      named.push_back(words.front());
    const auto first = std::ranges::find_if(words.begin() + 1, words.end(), [](const std::string& word) {
      return word == "-m" || !word.starts_with('-');
    });
    if (is_an_interpreter(words.front()) && first != words.end() && has_script_extension(*first))
      named.push_back(*first);
    for (const std::string& script : named) {
      const auto is_the_same_file = [&](const fs::path& word) {
        return word.filename() == fs::path{script}.filename();
      };
      if (!script.starts_with('/') && script.find_first_of("$*?~ ") == std::string::npos &&
          std::ranges::none_of(seen, is_the_same_file))
        scripts.push_back(script);
    }
    seen.insert(seen.end(), words.begin(), words.end());
  }
  return scripts;
}

// Empty if it is no file that can be read, or is compiled.
std::string script_text(const fs::path& path) {
  try {
    if (!fs::is_regular_file(path)) return "";
    std::string text = read_up_to(open_file(path, O_RDONLY), limits::load_file_bytes);
    return text.find('\0') == std::string::npos ? text : "";
  } catch (const std::runtime_error&) {
    return "";
  }
}

}  // namespace

bool has_script_extension(const fs::path& word) {
  constexpr std::array endings{".sh",  ".bash", ".py", ".R",   ".r",  ".js",
                               ".mjs", ".pl",   ".rb", ".php", ".ps1"};
  return std::ranges::count(endings, word.extension()) > 0;
}

std::vector<fs::path> possible_script_paths(const Command& command) {
  std::string spaced = join(command.arguments, " ");
  std::ranges::replace_if(
      spaced, [](char c) { return std::string_view{";|&()<>\"'`"}.find(c) != std::string::npos; }, ' ');
  std::istringstream words{spaced};
  fs::path workdir = command.workdir;
  std::vector<fs::path> paths;
  for (std::string word, before; words >> word; before = word) {
    if (before == "cd") workdir /= word;
    std::ranges::replace(word, before == "-m" ? '.' : '/', '/');  // python3 -m jobs.extract
    paths.push_back(workdir / (before == "-m" ? word + ".py" : word));
  }
  return paths;
}

std::string text_of_command_and_scripts(const Load& load, const fs::path& folder) {
  if (load.command() == nullptr) return "";
  std::string text = fmt::format("{}\n", fmt::join(load.command()->arguments, " "));
  for (const fs::path& path : possible_script_paths(*load.command())) text += script_text(folder / path);
  return text;
}

bool command_may_report_outputs(const Load& load, const fs::path& folder) {
  return !load.runs_in_a_pod() &&
         text_of_command_and_scripts(load, folder).find(output_variable) != std::string::npos;
}

std::vector<LoadName> find_loads_using_slot_env_var(const Config& config, const fs::path& folder) {
  std::vector<LoadName> names;
  for (const auto& [name, load] : config.loads) {
    if (!load.is_catch_up_given &&
        text_of_command_and_scripts(load, folder).find(slot_variable) != std::string::npos)
      names.push_back(name);
  }
  return names;
}

Diagnostics find_missing_scripts(const ConfigFiles& files, const Config& config, Severity severity) {
  Diagnostics problems;
  const auto require = [&](const LoadName& name, const std::vector<fs::path>& paths) {
    const auto missing = std::ranges::find_if(paths, [&files](const fs::path& path) {
      std::error_code too_long;
      return !fs::exists(files.folder / path.lexically_normal(), too_long);
    });
    if (missing == paths.end()) return;
    problems.push_back({files.load_files.at(name).name,
                        {},
                        severity,
                        fmt::format("{} needs {}, which is not in the config folder", name.text(),
                                    quote(missing->lexically_normal().string())),
                        "commit it, or correct the load file; give an absolute path for a file that is "
                        "installed on the host"});
  };
  for (const auto& [name, load] : config.loads) {
    if (const DbtLoad* dbt = load.dbt(); dbt != nullptr && !load.disabled && !dbt->project.starts_with('/'))
      require(name, {fs::path{dbt->project} / "dbt_project.yml"});
    const Command* command = load.command();
    // A pod's scripts are in its image, and an absolute workdir is the host's.
    if (command == nullptr || load.disabled || load.runs_in_a_pod() || command->workdir.starts_with('/'))
      continue;
    std::vector<fs::path> needed{fs::path{command->workdir} / "."};
    for (const std::string& script : required_scripts(*command))
      needed.push_back(fs::path{command->workdir} / script);
    require(name, needed);
  }
  return problems;
}

}  // namespace freshet
