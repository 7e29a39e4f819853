#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <limits>

#include "lake/landings.h"
#include "loader/context/load_context.h"
#include "loader/reporting/errors.h"
#include "loader/reporting/log.h"
#include "loader/tasks/tasks.h"
#include "supervisor/job_json.h"
#include "supervisor/pod_job.h"
#include "supervisor/prepare_command.h"

namespace freshet::loader {
namespace {

Job find_job() {
  if (auto job = read_pod_job()) return std::move(*job);
  if (::isatty(STDIN_FILENO) != 0)
    throw std::invalid_argument{"freshet-load is started by freshet; see `freshet lake --help`"};
  return decode_jobs(read_up_to(duplicate_descriptor(STDIN_FILENO), std::numeric_limits<std::size_t>::max()))
      .at(0);
}

// The landings have been committed, so a failure here must not fail the run.
void store_warnings(const Job& job) {
  const std::vector<std::string> warnings = logged_warnings();
  if (warnings.empty()) return;
  try {
    Database database{job.database};
    record_warnings(database, job.run, warnings);
  } catch (const DatabaseError& error) {
    log_line(
        fmt::format("the run's warnings could not be stored, and are only in this log: {}", error.what()));
  }
}

int do_task(const Job& job) {
  using Action = LoaderTask::Action;
  switch (job.loader().action) {
    case Action::land:
      return land_entities(job);
    case Action::build_vault:
      return build_vault(job);
    case Action::maintain:
      return maintain_lake(job);
    case Action::measure_outputs:
      return measure_outputs(job);
    case Action::restore:
      return restore_to_snapshot(job);
    case Action::erase:
      return erase(job);
    case Action::drop_table:
      return drop_table(job);
    case Action::parse_checks:
      return validate_check_sql(job);
    case Action::create_lake:
      return LoadContext{job, Lake::Access::write}.lake.exists() ? 0 : 1;
    case Action::check:
      return check_lake_integrity(job);
    case Action::reconcile:
      return reconcile_with_source(job);
    case Action::discover:
      return discover_entities(job);
    case Action::inspect:
      return inspect_source(job);
    case Action::query_condition:
      return evaluate_sql_condition(job);
    case Action::sql:
      return run_query(job);
    case Action::export_query:
      return export_query(job);
    case Action::diff:
      return diff_snapshots(job);
    case Action::measure_replication_slot:
      return measure_replication_slot(job);
    case Action::drop_replication_slot:
      return drop_replication_slot(job);
  }
  throw std::invalid_argument{"the job asks for an action that this freshet-load does not have"};
}

int run(const Job& job) {
  fs::current_path(job.config_folder);
  const int code = do_task(job);
  if (job.run.id != RunId{}) store_warnings(job);
  if (std::fflush(stdout) != 0) throw_errno("cannot write the output");
  return code;
}

// A run's exit code is for the retry policy. A command exits with 1 for a failure, and 2 for wrong arguments.
int exit_code_of(const std::exception& error, bool is_a_run) {
  if (!is_a_run) return dynamic_cast<const std::invalid_argument*>(&error) != nullptr ? 2 : 1;
  return run_exit_code_of(error);
}

}  // namespace
}  // namespace freshet::loader

int main() {
  using namespace freshet;
  bool is_a_run = false;
  bool has_supervisor = false;
  try {
    is_a_run = environment_variable(pod_job_variable).has_value();
    const Job job = loader::find_job();
    is_a_run = job.run.id != RunId{};
    has_supervisor = is_a_run && !environment_variable(pod_job_variable);
    // If a server closes its connection, the loader must report an error, and not die of SIGPIPE.
    if (is_a_run) static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
    return loader::run(job);
  } catch (const std::exception& error) {
    const std::string message = loader::sanitize_for_log(error.what());
    fmt::print(stderr, "freshet: {}\n", message);
    if (has_supervisor) ::dprintf(loader_error_descriptor, "%s", message.c_str());
    return loader::exit_code_of(error, is_a_run);
  }
}
