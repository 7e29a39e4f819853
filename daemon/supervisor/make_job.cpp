#include "supervisor/make_job.h"

#include <unistd.h>

#include "config/model/overloaded.h"
#include "supervisor/prepare_command.h"
#include "text/encodings.h"

namespace freshet {
namespace {

PreparedCommand prepare_or_throw(const Job& job) {
  auto prepared = prepare_command(job, current_environment());
  if (const auto* failure = std::get_if<Outcome>(&prepared)) throw std::runtime_error{failure->reason};
  return std::get<PreparedCommand>(std::move(prepared));
}

}  // namespace

std::string env_variable_name_for_secret(const std::string& reference) {
  return "FRESHET_SECRET_" + sha256_hex(reference).substr(0, 16);
}

Job make_loader_job(const DatabaseAddress& address, LoaderTask task, const Connection* source) {
  if (source != nullptr) {
    task.environment.emplace(source_variable, source->address());
    for (const auto& [reference, secret] : source->secrets())
      task.environment.emplace(env_variable_name_for_secret(reference), secret);
  }
  return {
      .database = with_libpq_environment_settings(address), .config_folder = "/", .task = std::move(task)};
}

Job make_job(const Load& load, const DatabaseAddress& address, const fs::path& config_folder) {
  using Action = LoaderTask::Action;
  const auto for_loader = [&](Action action, const std::string& load_file, const Connection* source) {
    const std::string zone = load.timetable ? load.timetable->zone().name() : "UTC";
    return make_loader_job(address,
                           {.action = action,
                            .load_file = load_file,
                            .domain = load.domain,
                            .renamed_from = load.renamed_from,
                            .zone = zone},
                           source);
  };
  const auto measure_outputs = [&] {
    return for_loader(Action::measure_outputs, load.outputs->file_text, &load.outputs->connection);
  };
  Job job = std::visit(
      Overloaded{
          [&](const Command& command) { return Job{.database = address, .task = command}; },
          [&](const HttpLoad& http) { return Job{.database = address, .task = HttpTask{http.file_text}}; },
          [&](const LakeLoad& lake) { return for_loader(Action::land, lake.file_text, &lake.connection); },
          [&](const Vault& vault) { return for_loader(Action::build_vault, vault.file_text, nullptr); },
          [&](const LakeMaintenanceLoad& maintenance) {
            return for_loader(Action::maintain, maintenance.file_text, nullptr);
          },
          [&](const MeasureOnlyLoad&) { return measure_outputs(); },
          [&](const DbtLoad& dbt) {
            return Job{.database = address,
                       .task = DbtTask{dbt, load.data_upstreams, load.reads_live_source}};
          }},
      load.work.value_or(Command{}));
  if (load.work && load.runs_in_a_pod()) job.kubernetes = *load.kubernetes;
  if (load.outputs && !std::holds_alternative<LoaderTask>(job.task)) {
    const Job measuring = measure_outputs();
    job.database = measuring.database;
    job.measure_outputs = measuring.loader();
  }
  job.writes_to_lake = load.writes_to_lake;
  if (load.writes_to_lake) job.database = with_libpq_environment_settings(job.database);
  job.zone = load.zone.name();
  job.config_folder = config_folder;
  job.load = load.name;
  job.timeout = load.timeout;
  job.kill_after = load.kill_after;
  job.max_log_bytes = load.max_log_bytes;
  job.memory_limit_bytes = load.memory_limit_bytes;
  return job;
}

void add_slot_env_variables(Job& job, const Load& load, const LoadState& state) {
  if (load.timetable) job.previous_slot = load.timetable->last_before(job.slot);
  job.slot_date = format_date(Date{load.zone.local(job.slot)});
  job.last_success = state.last_real_success;
}

Job make_lock_only_job(const Load& load, const DatabaseAddress& address, LoaderTask task) {
  Job job = make_loader_job(address, std::move(task), nullptr);
  job.load = load.name;
  job.zone = load.zone.name();
  job.timeout =
      std::max(load.timeout, Load{}.timeout);  // It may write the whole table, which the load never does.
  job.kill_after = load.kill_after;
  job.max_log_bytes = load.max_log_bytes;
  job.memory_limit_bytes = load.memory_limit_bytes;
  return job;
}

void exec_loader(const Job& job) {
  const PreparedCommand launch = prepare_or_throw(job);
  if (::dup2(launch.input.get(), STDIN_FILENO) < 0) throw_errno("cannot hand the job over");
  replace_this_process(launch.process);
}

CapturedOutput run_loader(const Job& job, std::chrono::seconds timeout) {
  PreparedCommand launch = prepare_or_throw(job);
  launch.process.descriptors.front() = launch.input.get();
  return run_and_capture_output(launch.process, timeout);
}

}  // namespace freshet
