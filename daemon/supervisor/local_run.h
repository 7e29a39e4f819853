// Runs one command on this host, from its start until all its processes are gone. It ends by its own exit,
// the timeout, its memory limit, a cancel, or the end of the lease.
#pragma once

#include <csignal>
#include <functional>
#include <optional>

#include "os/process.h"
#include "supervisor/memory_guard.h"
#include "supervisor/prepare_command.h"
#include "supervisor/supervisor.h"

namespace freshet {

// Asks a supervisor to cancel its run. SIGTERM cannot be used, because a host that shuts down sends it, and
// those runs must be retried.
inline constexpr int cancel_signal = SIGUSR1;

Outcome outcome_of_exit_code(int code);
Outcome timed_out_outcome(Duration timeout);

class LocalRun {
 public:
  // The command gets `extra` besides the variables of its job.
  explicit LocalRun(const RunContext& context, ResolvedVariables extra = {})
      : job_{context.job},
        signals_{context.signals},
        lease_renewer_{context.lease},
        log_{context.log},
        extra_{std::move(extra)} {}

  // The calling process must be a subreaper, with no other children.
  Outcome run();

 private:
  std::optional<Outcome> start_command();
  Outcome wait_for_outcome();
  // Returns whether any process had to be stopped.
  bool stop_all_processes();

  // Copies output, reaps children and handles signals until `done` is true, the lease ends, or `limit` has
  // passed.
  void wait_until(Duration limit, const std::function<bool()>& done);
  void take_events();
  bool copy_output();
  void add_loader_error(Outcome& outcome) const;
  [[nodiscard]] std::optional<Outcome> reason_to_stop() const;

  const Job& job_;
  SignalQueue& signals_;
  LeaseRenewer& lease_renewer_;
  RunLog& log_;
  ResolvedVariables extra_;
  std::vector<std::string> secrets_;

  Timer timer_;
  MemoryGuard memory_{job_.memory_limit_bytes};
  LeaseStatus lease_;
  FileDescriptor output_;
  FileDescriptor loader_error_;  // Empty for any other command.
  pid_t command_pid_ = 0;
  std::optional<int> command_status_;
  bool tree_alive_ = false;
  std::optional<int> stop_signal_;
};

}  // namespace freshet
