#include "supervisor/launcher.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>

#include "control/remote_jobs.h"
#include "control/runs.h"
#include "os/log_context.h"
#include "supervisor/make_job.h"
#include "supervisor/start_supervisors.h"

namespace freshet {
namespace {

std::vector<LaunchedRun> start_together(Database& database, const std::vector<Job>& jobs) {
  if (jobs.empty()) return {};
  std::optional<pid_t> process;
  try {
    process = start_supervisors(jobs);
  } catch (const std::system_error& error) {
    const Outcome failed{RunStatus::failed, std::nullopt,
                         std::string{"its supervisor could not start: "} + error.what()};
    for (const Job& job : jobs) static_cast<void>(finish_run(database, job.run, failed));
  }
  std::vector<LaunchedRun> launched;
  launched.reserve(jobs.size());
  for (const Job& job : jobs) launched.push_back({job.load, job.run, process});
  return launched;
}

}  // namespace

std::vector<LaunchedRun> Launcher::launch(Database& database, const Config& config, const LoadStates& states,
                                          const ConfigRevision& revision, Instant now,
                                          const std::vector<LaunchRequest>& requests) const {
  std::vector<LockClaim> claims;
  claims.reserve(requests.size());
  for (const LaunchRequest& request : requests)
    claims.push_back(make_lock_claim(config, states, *request.load, request.version, request.start));
  const BootClock::time_point claim_sent = BootClock::now();
  const auto grants = claim_locks(database, {config, revision, address_.state_dir, now}, claims);

  const fs::path folder = resolved_config_folder();
  std::vector<Job> local;
  std::vector<Job> remote;
  for (std::size_t index = 0; index < claims.size(); ++index) {
    const auto& granted = grants.at(index);
    const Load& load = *claims[index].load;
    const StartDecision& start = claims[index].start;
    const std::optional<LoaderTask>& other_task = requests[index].other_task;
    if (!granted || (!load.work && !other_task)) continue;
    Job job = other_task ? make_lock_only_job(load, address_, *other_task) : make_job(load, address_, folder);
    assign(job, granted->key, {.origin = start.origin, .slot = granted->slot, .attempt = start.attempt});
    add_slot_env_variables(job, load, states.at(load.name));
    job.lease = config.lease;
    job.claim_sent = claim_sent;
    job.waits_for_earlier_job = granted->has_remote_job && !job.is_remote();
    if (auto* task = std::get_if<LoaderTask>(&job.task); task != nullptr && !other_task) {
      task->arguments = requests[index].entities;
      task->on_a_terminal = requests[index].on_a_terminal;
      task->trial = requests[index].trial;
    }
    const LogContext about{load.name.text(), run_id_number(granted->key.id)};
    spdlog::info("{} run {} started: {}", load.name.text(), to_string(granted->key.id), start.reason);
    (job.is_remote() ? remote : local).push_back(std::move(job));
  }
  std::vector<LaunchedRun> launched = start_together(database, local);
  std::ranges::move(start_together(database, remote), std::back_inserter(launched));
  return launched;
}

std::optional<LaunchedRun> Launcher::adopt(Database& database, const Config& config, const Lock& lock,
                                           LockExpiryCause expiry_cause, Instant now) const {
  const Run run = list_runs(database, {.id = lock.run.id}).at(0);
  const BootClock::time_point sent = BootClock::now();
  if (!adopt_run(database, lock, expiry_cause, address_.state_dir)) return std::nullopt;

  // The database says how to follow the remote job. The load, if it is still in the config, sets the
  // limits and the outputs to measure.
  const Load* load = config.find(lock.load);
  Job job = make_job(load != nullptr ? *load : config.defaults, address_, resolved_config_folder());
  job.load = lock.load;
  assign(job, lock.run, run);
  job.lease = lock.lease;
  job.claim_sent = sent;
  job.adoption = RunTakeover{lock.cancel_requested, now - run.started_at.value_or(now)};
  const LogContext about{lock.load.text(), run_id_number(run.id)};
  spdlog::warn("{} run {} has lost its supervisor, and a new one follows its job", lock.load.text(),
               to_string(run.id));
  return start_together(database, {job}).front();
}

// A run keeps the folder that it started in, even if a symbolic link to it changes during the run.
fs::path Launcher::resolved_config_folder() const {
  std::error_code missing;
  const fs::path resolved = fs::canonical(config_folder_, missing);
  return missing ? config_folder_ : resolved;
}

void Launcher::assign(Job& job, RunIdAndToken key, const Run& run) const {
  job.run = key;
  job.slot = run.slot;
  job.attempt = run.attempt;
  job.origin = run.origin;
  job.daemon = role_ == Role::daemon ? ::getpid() : 0;
}

}  // namespace freshet
