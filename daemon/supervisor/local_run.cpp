#include "supervisor/local_run.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "os/process_tree.h"
#include "supervisor/prepare_command.h"
#include "text/messages.h"

namespace freshet {
namespace {

constexpr int exit_killed = 128 + SIGKILL;  // As a shell would give it.

// Time for programs such as `tee`, which are still writing when the command that fed them exits.
constexpr Duration flush_time = 1s;

std::string signal_name(int signal) {
  const char* name = ::sigabbrev_np(signal);
  return name != nullptr ? fmt::format("SIG{}", name) : fmt::format("signal {}", signal);
}

// The kernel does not say why it killed a process, but it counts its out-of-memory kills.
Outcome outcome_of(int wait_status, std::int64_t earlier_kills) {
  const int code = WEXITSTATUS(wait_status);
  const bool killed = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) == SIGKILL : code == exit_killed;
  const char* suspect = killed && count_oom_kills() > earlier_kills
                            ? ", most likely by the kernel: the host or the service ran out of memory"
                            : "";
  if (WIFSIGNALED(wait_status))
    return {RunStatus::failed, std::nullopt, "killed by " + signal_name(WTERMSIG(wait_status)) + suspect};
  if (killed) return {RunStatus::failed, code, fmt::format("exit code {} (killed{})", code, suspect)};
  return outcome_of_exit_code(code);
}

}  // namespace

Outcome outcome_of_exit_code(int code) {
  if (code == 0) return {RunStatus::succeeded, 0};
  if (code == exit_bad_data) return {RunStatus::failed, code, "exit code 65 (bad data)"};
  if (code == exit_bad_configuration) return {RunStatus::failed, code, "exit code 78 (bad configuration)"};
  return {RunStatus::failed, code, fmt::format("exit code {}", code)};
}

Outcome timed_out_outcome(Duration timeout) {
  return {RunStatus::timed_out, std::nullopt, "it ran past its timeout of " + format_duration(timeout)};
}

Outcome LocalRun::run() {
  if (const auto not_started = start_command()) {
    log_.note("the command was not started: " +
              (not_started->reason.empty() ? "cancelled" : not_started->reason));
    return *not_started;
  }
  Outcome outcome = wait_for_outcome();
  const bool stopped = !command_status_;
  // The processes that had to be stopped may have been doing the command's work.
  if (stop_all_processes() && outcome.status == RunStatus::succeeded) {
    outcome.status = RunStatus::failed;
    outcome.reason =
        "it exited 0 and left processes running, which were stopped; have it wait for each, as with `wait "
        "$!` in a shell";
  }
  // Bounded, in case something outside the tree has the pipe and is still writing.
  for (int reads = 0; reads < 100 && copy_output(); ++reads) {
  }
  add_loader_error(outcome);
  if (stopped)
    log_.note("the command was stopped: " + (outcome.reason.empty() ? "cancelled" : outcome.reason));
  return outcome;
}

void LocalRun::add_loader_error(Outcome& outcome) const {
  if (!loader_error_ || outcome.status != RunStatus::failed) return;
  ::lseek(loader_error_.get(), 0, SEEK_SET);
  Redactor redactor{secrets_};
  std::string error = redactor.feed(read_up_to(loader_error_, std::size_t{1} << 20U));
  error += redactor.finish();
  if (!error.empty()) outcome.reason += ": " + shorten(error, 500);
}

std::optional<Outcome> LocalRun::start_command() {
  auto prepared = prepare_command(job_, current_environment());
  if (const auto* failure = std::get_if<Outcome>(&prepared)) return *failure;
  auto& launch = std::get<PreparedCommand>(prepared);
  for (const auto& [name, value] : extra_.variables) launch.process.environment[name] = value;
  launch.secrets.insert(launch.secrets.end(), extra_.secrets.begin(), extra_.secrets.end());
  log_.hide(launch.secrets);
  secrets_ = launch.secrets;
  if (!has_process_tag(::getpid(), job_.run.token)) {
    log_.note(
        "RLIMIT_LOCKS has a hard limit here, so if this supervisor is killed, its processes cannot be found");
  }

  // Check as late as possible: this process may have been frozen since the claim, and another run may have
  // the lock.
  take_events();
  if (auto stop = reason_to_stop()) return stop;
  try {
    Pipe pipe = make_pipe();
    launch.process.descriptors = {launch.input.get(), pipe.write_end.get(), pipe.write_end.get()};
    if (launch.input) {
      loader_error_ = make_memory_file("");
      launch.process.descriptors.push_back(loader_error_.get());
    }
    const ChildOomPriorityGuard oom_priority;
    command_pid_ = spawn(launch.process);
    output_ = std::move(pipe.read_end);
    ::fcntl(output_.get(), F_SETFL, O_NONBLOCK);
  } catch (const std::system_error& error) {
    return Outcome{RunStatus::failed, exit_cannot_execute, error.what()};
  }
  tree_alive_ = true;
  return std::nullopt;
}

Outcome LocalRun::wait_for_outcome() {
  const std::int64_t earlier_kills = count_oom_kills();
  wait_until(job_.timeout, [this] { return command_status_ || reason_to_stop(); });
  if (command_status_) return outcome_of(*command_status_, earlier_kills);
  return reason_to_stop().value_or(timed_out_outcome(job_.timeout));
}

std::optional<Outcome> LocalRun::reason_to_stop() const {
  if (stop_signal_ == cancel_signal || lease_.last_answer == LeaseRenewalResult::cancel_requested)
    return Outcome{RunStatus::cancelled};
  if (const auto& kill_reason = memory_.kill_reason())
    return Outcome{RunStatus::failed, std::nullopt, *kill_reason};
  if (stop_signal_)
    return Outcome{RunStatus::lost, std::nullopt, "its supervisor got " + signal_name(*stop_signal_)};
  if (lease_.last_answer == LeaseRenewalResult::lost)
    return Outcome{RunStatus::lost, std::nullopt, "its lock was taken away"};
  if (!lease_.over()) return std::nullopt;
  return Outcome{
      RunStatus::lost, std::nullopt,
      "its lease could not be renewed in time" + (lease_.last_error.empty() ? "" : ": " + lease_.last_error)};
}

// The lock is freed only after this, so no process of one run is still alive during the next.
bool LocalRun::stop_all_processes() {
  const auto signal = [this](int number) {
    signal_process_tree(job_.run.token, number, SignalScope::of_marked_and_caller);
  };
  // A run over its memory limit gets no time to clean up, because it would keep growing.
  const auto gone = [this] { return !tree_alive_ || memory_.kill_reason(); };
  if (command_status_) {
    wait_until(flush_time, gone);
    if (tree_alive_) log_.note("the command left processes running, which are stopped now");
  }
  const bool had_to_stop = tree_alive_;
  if (tree_alive_ && !lease_.over()) {
    signal(SIGTERM);
    signal(SIGCONT);  // A frozen process cannot act on SIGTERM.
    wait_until(job_.kill_after, gone);
  }
  for (Duration pause = 10ms; tree_alive_; pause = std::min<Duration>(pause * 2, 1s)) {
    signal(SIGKILL);
    wait_readable({signals_.fd()}, pause);
    take_events();
  }
  return had_to_stop;
}

void LocalRun::wait_until(Duration limit, const std::function<bool()>& done) {
  const BootClock::time_point end = BootClock::now() + limit;
  while (!done() && !lease_.over() && BootClock::now() < end) {
    timer_.set(std::min({end, lease_.kill_at, memory_.next_check()}) - BootClock::now());
    wait_readable({signals_.fd(), output_.get(), lease_renewer_.fd(), timer_.fd()});
    copy_output();
    take_events();
    if (tree_alive_) memory_.check();
  }
}

void LocalRun::take_events() {
  lease_ = lease_renewer_.status();
  while (const auto signal = signals_.next()) {
    if (*signal != SIGCHLD && !stop_signal_) stop_signal_ = signal;
  }
  // A subreaper inherits all orphans, so having no child means that the whole tree is gone.
  pid_t child = 0;
  for (int status = 0; (child = ::waitpid(-1, &status, WNOHANG)) > 0;) {
    if (child == command_pid_) command_status_ = status;
  }
  tree_alive_ = child == 0;
}

bool LocalRun::copy_output() {
  std::array<char, 65536> buffer;
  const ssize_t count = output_ ? ::read(output_.get(), buffer.data(), buffer.size()) : -1;
  if (count == 0) output_ = {};
  if (count > 0) log_.append({buffer.data(), static_cast<std::size_t>(count)});
  return count > 0;
}

}  // namespace freshet
