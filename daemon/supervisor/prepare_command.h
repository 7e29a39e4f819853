// From a job to the process that does its work: the program, the folder, and the environment with its
// secrets.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "os/process.h"
#include "supervisor/job.h"

namespace freshet {

// The exit codes that a shell would give.
inline constexpr int exit_cannot_execute = 126;
inline constexpr int exit_not_found = 127;

// In a run on this host, the loader writes the error that has stopped it to this descriptor, for the run's
// reason.
inline constexpr int loader_error_descriptor = 3;

struct PreparedCommand {
  SpawnOptions process;
  std::vector<std::string> secrets;
  FileDescriptor input;  // The job, for freshet-load. A command gets none.
};

struct ResolvedVariables {
  Environment variables;
  std::vector<std::string> secrets;
};

// Whether a command inherits this variable from freshet. Any other variable may be another load's secret.
bool is_env_variable_inherited(const std::string& variable);

// The program that does the job's task on this host or in a pod. Throws for an `http:` load, which has none.
Command command_for_job(const Job& job);

// What every run is told about itself.
Environment run_env_variables(const Job& job);

// These throw, naming the reference, if a secret is missing. The second is for the job's `env:`.
std::string resolve_secret(const TextWithSecrets::Part& part, const fs::path& config_folder,
                           const Environment& inherited);
ResolvedVariables resolve_secrets(const Job& job, const Environment& inherited);

// Returns an outcome if the job cannot start because a secret or the program is missing.
std::variant<PreparedCommand, Outcome> prepare_command(const Job& job, const Environment& inherited);

}  // namespace freshet
