// Diagnostics for people, for GitHub's annotations, and for programs.
#pragma once

#include <cstdio>

#include "contract/compile.h"

namespace freshet::cli {

void print_diagnostics(std::FILE* out, const Sources& sources, const Diagnostics& diagnostics);
void print_github_annotations(const Sources& sources, const Diagnostics& diagnostics);
void print_diagnostics_json(const Sources& sources, const Diagnostics& diagnostics);

// For commands that need a contract. Throws, having printed its errors, if the scheduler file is invalid.
Compiled compile_or_refuse(const Sources& sources);

// The same, but errors in load files count too.
Contract wholly_valid(const Sources& sources);

// Prints to standard error, and leaves out warnings.
void print_errors(const Sources& sources, Diagnostics diagnostics);

}  // namespace freshet::cli
