// From a job to the process that does its work: the program, the folder, and the environment with its
// secrets.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "dispatch/job.h"
#include "os/process.h"

namespace freshet {

struct Launch {
  Spawn process;
  std::vector<std::string> secrets;
  Descriptor input;  // The job, for freshet-load. A command gets none.
};

struct ResolvedVariables {
  Environment variables;
  std::vector<std::string> secrets;
};

// The job's `env:`. Throws, naming the reference, if a secret is missing.
ResolvedVariables resolve_secrets(const Job& job, const Environment& inherited);

// The outcome instead, where the job cannot start: a secret is missing, or the program is.
std::variant<Launch, Outcome> prepare_launch(const Job& job, const Environment& inherited);

}  // namespace freshet
