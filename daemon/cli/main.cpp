#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <span>

#include "cli/command.h"
#include "cli/output/log_format.h"
#include "supervisor/host_run.h"
#include "supervisor/start_supervisors.h"

namespace {

using freshet::cli::ExitCode;

// Anyone on the host can read a process's arguments, and the address may hold a password.
std::vector<std::string> take_arguments(std::span<char*> argv) {
  constexpr std::string_view joined = "--database=";
  std::vector<std::string> arguments;
  for (char* argument : argv) {
    const bool after_flag = !arguments.empty() && arguments.back() == "--database";
    const std::string& text = arguments.emplace_back(argument);
    if (after_flag || text.starts_with(joined))
      std::ranges::fill(std::span{argument, text.size()}.subspan(after_flag ? 0 : joined.size()), '*');
  }
  return arguments;
}

ExitCode run(const std::vector<std::string>& arguments) {
  freshet::cli::set_log_format(freshet::cli::LogFormat::terminal);
  // Checked before the command line is parsed, because the time here delays the start of every run.
  if (!arguments.empty() && arguments.front() == freshet::supervise_command) {
    freshet::supervise(freshet::run_on_this_host);
    std::_Exit(0);  // The libraries' destructors take a tenth of a short run's time.
  }
  const ExitCode exit = freshet::cli::run_command_line(arguments);
  if (std::fflush(stdout) != 0) freshet::throw_errno("cannot write the output");
  return exit;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return static_cast<int>(run(take_arguments(std::span{argv, static_cast<std::size_t>(argc)}.subspan(1))));
  } catch (const std::exception& error) {
    spdlog::error("{}", error.what());
    const bool usage_error = dynamic_cast<const std::invalid_argument*>(&error) != nullptr;
    return static_cast<int>(usage_error ? ExitCode::usage_error : ExitCode::failure);
  }
}
