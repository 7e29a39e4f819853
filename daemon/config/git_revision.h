// A config as Git has it, with nothing checked out.
#pragma once

#include <map>
#include <set>
#include <string>

#include "config/config_files.h"

namespace freshet {

// `name` is a path that exists; or else REV:PATH, as Git reads it in the current folder: "main:config", or
// "HEAD~1:./_Scheduler.yml". Throws std::invalid_argument, with the cause, if it is neither.
ConfigFiles read_config_at_path_or_revision(const std::string& name, const std::string& environment);

// The contents of those `paths` that are files, by path. `name` is as above, and the paths count from its
// config folder. Of a file that is over 16 MiB, the result has only the size.
std::map<std::string, std::string> read_files_beside_config(const std::string& name,
                                                            const std::set<std::string>& paths);

// The same for the files of the dbt project in that folder.
std::map<std::string, std::string> read_dbt_project_beside_config(const std::string& name,
                                                                  const std::filesystem::path& project);

// Whether that commit has each of the files, with the same text, in `folder` of its working tree.
bool config_files_match_commit(const ConfigFiles& files, const std::filesystem::path& folder,
                               const std::string& commit);

}  // namespace freshet
