// The scripts that differ between two versions of a config folder.
#pragma once

#include <map>
#include <set>
#include <string>

#include "config/model/config.h"
#include "review/effect.h"

namespace freshet {

// The contents of files, by their path from the config folder. Both are empty if the folders are not known.
struct ScriptsBeforeAndAfter {
  std::map<std::string, std::string> before;
  std::map<std::string, std::string> after;
};

// The paths from the config folder that a load's command, or that of its `wait_for`, may run or read. Most of
// them name no file. Those of a pod are in its image, and are left out.
std::set<std::string> script_paths_of(const Load& load);

// What the paths of the files of a load's dbt project start with. Nothing unless that is in the config's
// repository.
std::optional<std::string> dbt_project_path_of(const Load& load);

void find_changed_scripts(const Config& after, const ScriptsBeforeAndAfter& scripts, Effects& effects);

}  // namespace freshet
