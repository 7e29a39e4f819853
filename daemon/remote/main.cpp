#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <limits>
#include <optional>

#include "remote/conditions/check_conditions.h"
#include "remote/openlineage/send_events.h"
#include "remote/remote_run.h"
#include "supervisor/condition_job.h"
#include "supervisor/host_run.h"
#include "supervisor/job_json.h"
#include "supervisor/openlineage_sender.h"

int main(int argc, char** argv) {
  using namespace freshet;
  const auto read_jobs = [] {
    return decode_jobs(
        read_up_to(duplicate_descriptor(STDIN_FILENO), std::numeric_limits<std::size_t>::max()));
  };
  try {
    if (argc > 1 && argv[1] == send_events_command) {
      static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
      remote::send_openlineage_events(read_jobs().at(0));
      return 0;
    }
    if (argc > 1 && argv[1] == check_conditions_command) {
      // A server that closes its connection must fail one check, and not end all of them.
      static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
      remote::check_conditions(read_jobs());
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
