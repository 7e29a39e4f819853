// The scripts that a load's command runs. They are in the config folder, and are not stored with the config.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "config/config_files.h"
#include "config/model/config.h"

namespace freshet {

// Each word of the command as a path from the config folder, since any word may name a script.
std::vector<std::filesystem::path> possible_script_paths(const Command& command);

// Whether the name ends as that of a script does, as in .sh or .py.
bool has_script_extension(const std::filesystem::path& word);

// The command's words and the text of each script that it names, up to 1 MiB of each. Empty unless the load
// is a command. A script that another script runs is not found.
std::string text_of_command_and_scripts(const Load& load, const std::filesystem::path& folder);

// Whether the command or one of its scripts mentions $FRESHET_OUTPUT, and can use it.
bool command_may_report_outputs(const Load& load, const std::filesystem::path& folder);

// Those with no `catch_up` of their own whose scripts mention FRESHET_SLOT.
std::vector<LoadName> find_loads_using_slot_env_var(const Config& config,
                                                    const std::filesystem::path& folder);

// One for each enabled load whose workdir, script or dbt project is not in the folder.
Diagnostics find_missing_scripts(const ConfigFiles& files, const Config& config, Severity severity);

}  // namespace freshet
