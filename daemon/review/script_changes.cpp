#include "review/script_changes.h"

#include <fmt/core.h>

#include <algorithm>

#include "config/scripts.h"
#include "text/messages.h"
#include "text/strings.h"

namespace freshet {
namespace {

// Empty if it has not changed. A file that only one side has may be one that the command writes, such as a
// log, so it counts only if it is named like a script.
std::string describe_script_change(const std::string& path, const ScriptsBeforeAndAfter& scripts) {
  const bool was_there = scripts.before.contains(path);
  const bool is_there = scripts.after.contains(path);
  if (was_there && is_there) return scripts.before.at(path) == scripts.after.at(path) ? "" : "has changed";
  if (was_there == is_there || !has_script_extension(path)) return "";
  return is_there ? "is new" : "is gone";
}

void find_changed_dbt_files(const LoadName& load, const std::string& project,
                            const ScriptsBeforeAndAfter& scripts, Effects& effects) {
  std::vector<std::pair<std::string, std::string>> differing;
  std::set_symmetric_difference(scripts.before.begin(), scripts.before.end(), scripts.after.begin(),
                                scripts.after.end(), std::back_inserter(differing));
  std::set<std::string> changed;
  for (const auto& [path, text] : differing) {
    if (path.starts_with(project)) changed.insert(path.substr(project.size()));
  }
  if (changed.empty()) return;
  effects.push_back({Effect::Kind::script_changed,
                     load,
                     fmt::format("its dbt project differs in {}: {}", count_with_noun(changed.size(), "file"),
                                 shorten(join({changed.begin(), changed.end()}), 300)),
                     load,
                     {"script " + project}});
}

}  // namespace

std::optional<std::string> dbt_project_path_of(const Load& load) {
  if (load.dbt() == nullptr || load.dbt()->project.starts_with('/')) return std::nullopt;
  const std::string path = (std::filesystem::path{load.dbt()->project} / "").lexically_normal();
  return path == "." ? "" : path;
}

std::set<std::string> script_paths_of(const Load& load) {
  std::set<std::string> paths;
  const Command* condition = load.wait_for ? std::get_if<Command>(&load.wait_for->kind) : nullptr;
  for (const Command* command : {load.runs_in_a_pod() ? nullptr : load.command(), condition}) {
    if (command == nullptr) continue;
    for (const std::filesystem::path& path : possible_script_paths(*command)) {
      if (path.is_relative()) paths.insert(path.lexically_normal());
    }
  }
  return paths;
}

void find_changed_scripts(const Config& after, const ScriptsBeforeAndAfter& scripts, Effects& effects) {
  for (const auto& [name, load] : after.loads) {
    if (const auto project = dbt_project_path_of(load))
      find_changed_dbt_files(name, *project, scripts, effects);
    for (const std::string& path : script_paths_of(load)) {
      if (const std::string change = describe_script_change(path, scripts); !change.empty())
        effects.push_back({Effect::Kind::script_changed,
                           name,
                           fmt::format("{}, which its command names, {}", path, change),
                           name,
                           {"script " + path}});
    }
  }
}

}  // namespace freshet
