#include "supervisor/output_measurement.h"

#include <algorithm>

#include "supervisor/database_step.h"
#include "supervisor/local_run.h"
#include "supervisor/reported_outputs.h"

namespace freshet {
namespace {

// A job that has used its whole timeout must not fail for lack of a moment to measure.
constexpr Duration least_time_to_measure = 1min;

Outcome measure_outputs(const RunContext& context, const LoaderTask& task) {
  Job job = context.job;
  const Duration used = BootClock::now() - job.claim_sent + job.adoption.value_or(RunTakeover{}).time_used;
  job.timeout = std::max(job.timeout - used, least_time_to_measure);
  job.task = task;
  job.measure_outputs.reset();
  job.kubernetes.reset();
  job.adoption.reset();
  Outcome outcome = LocalRun{{job, context.signals, context.lease, context.log}}.run();
  if (outcome.status == RunStatus::failed)
    outcome.reason = "the job succeeded, but not its outputs: " + outcome.reason;
  return outcome;
}

Outcome check_outputs(const RunContext& context, const Outcome& success) {
  const auto failure = [&context](std::optional<int> exit_code, const std::string& reason) {
    context.log.note(reason);
    return Outcome{RunStatus::failed, exit_code, reason};
  };
  std::vector<OutputMeasurement> reported;
  try {
    reported = read_reported_outputs(context.job);
  } catch (const std::runtime_error& error) {
    return failure(exit_bad_data, std::string{"$FRESHET_OUTPUT is not valid: "} + error.what());
  }
  // The loader reads the report too, and records a table only after it has checked the table.
  if (context.job.measure_outputs) return measure_outputs(context, *context.job.measure_outputs);
  if (reported.empty()) return success;
  try {
    use_database_within_lease(
        context, [&](Database& database) { record_output_data_ages(database, context.job.run, reported); });
  } catch (const DatabaseError& error) {
    return failure(std::nullopt, std::string{"its outputs could not be recorded: "} + error.what());
  }
  return success;
}

}  // namespace

Outcome measure_and_check_outputs(const RunContext& context, const Outcome& outcome) {
  // A backfill brings old data, so it changes no table's age.
  const bool counts = outcome.status == RunStatus::succeeded && context.job.origin != RunOrigin::backfill &&
                      !std::holds_alternative<DbtTask>(context.job.task);
  Outcome result = counts ? check_outputs(context, outcome) : outcome;
  std::error_code ignored;
  fs::remove(reported_outputs_file_of(context.job), ignored);
  return result;
}

}  // namespace freshet
