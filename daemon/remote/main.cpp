#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <limits>
#include <optional>

#include "remote/conditions/check_conditions.h"
#include "remote/remote_run.h"
#include "supervisor/condition_job.h"
#include "supervisor/host_run.h"
#include "supervisor/job_json.h"

int main(int argc, char** argv) {
  using namespace freshet;
  try {
    if (argc > 1 && argv[1] == check_conditions_command) {
      // A server that closes its connection must fail one check, and not end all of them.
      static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
      remote::check_conditions(decode_jobs(
          read_up_to(duplicate_descriptor(STDIN_FILENO), std::numeric_limits<std::size_t>::max())));
      std::_Exit(0);
    }
    supervise([](const RunContext& context) {
      remote::RemoteRun remote{context};
      const std::optional<Outcome> outcome = remote.run();
      return remote.may_run_on_this_host() ? run_on_this_host(context) : outcome;
    });
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "freshet: {}\n", error.what());
    return 2;
  }
}
