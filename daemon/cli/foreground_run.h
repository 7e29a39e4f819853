// Staying with a run that `freshet run` has started: its output on the terminal, and Ctrl-C as a cancel.
#pragma once

#include "dispatch/launcher.h"
#include "os/wait.h"

namespace freshet::cli {

// Returns when the run is over. `interrupts` must have been made before the run was claimed.
Outcome attend_run(const DatabaseAddress& address, const Launched& run, SignalQueue& interrupts);

}  // namespace freshet::cli
