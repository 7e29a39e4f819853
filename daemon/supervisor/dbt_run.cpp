#include "supervisor/dbt_run.h"

#include <fmt/format.h>

#include <numeric>

#include "config/dbt_project.h"
#include "dbt/invocation.h"
#include "dbt/results.h"
#include "supervisor/database_step.h"
#include "supervisor/local_run.h"
#include "supervisor/redactor.h"
#include "text/encodings.h"
#include "text/messages.h"
#include "text/strings.h"

namespace freshet {
namespace {

// Linux allows 2 MiB of arguments. A retry that has more to do than this builds everything.
constexpr std::size_t most_bytes_of_selectors = std::size_t{1} << 20U;

std::string hash_dbt_project(const fs::path& project) {
  std::string hashes;
  for (const auto& [path, text] : read_dbt_project_files(project)) hashes += path + sha256_hex(text);
  return sha256_hex(hashes);
}

class DbtRun {
 public:
  DbtRun(const RunContext& context, ResolvedVariables variables, const fs::path& project)
      : context_{context},
        job_{context.job},
        task_{std::get<DbtTask>(job_.task)},
        variables_{std::move(variables)},
        folder_{job_.database.state_dir, job_.load, project},
        project_hash_{hash_dbt_project(project)} {}

  Outcome run(const WriterAttachment* lake) {
    read_inputs();
    if (lake != nullptr && task_.dbt.profiles_dir.empty())
      variables_.variables.merge(folder_.write_lake_profile(task_.dbt, *lake));
    Job job = job_;
    job.task = folder_.command(task_.dbt, job_.config_folder, inputs_.unfinished);
    if (!inputs_.unfinished.empty())
      context_.log.note(fmt::format("this retry does only the {} that failed or were skipped",
                                    inputs_.unfinished.size() == 1
                                        ? "1 model or test"
                                        : fmt::format("{} models and tests", inputs_.unfinished.size())));
    started_ = host_now();
    Outcome outcome = LocalRun{{job, context_.signals, context_.lease, context_.log}, variables_}.run();
    try {
      if (outcome.status == RunStatus::succeeded || outcome.status == RunStatus::failed)
        outcome = outcome_of_exit(outcome);
    } catch (const BadDbtArtifact& error) {
      outcome = {RunStatus::failed, exit_bad_configuration, error.what() + std::string{no_age_has_changed}};
    }
    // Their messages may quote a private value, and an erasure reaches only the run's log.
    if (outcome.status != RunStatus::succeeded) {
      fs::remove(folder_.log());
      fs::remove(folder_.run_results());
    }
    return outcome;
  }

 private:
  static constexpr const char* no_age_has_changed = "; no model counts as built";

  void read_inputs() {
    use_database_within_lease(context_, [this](Database& database) {
      inputs_ = read_dbt_run_inputs(database, job_.run.id, task_.data_upstreams, project_hash_);
    });
    if (join(inputs_.unfinished).size() > most_bytes_of_selectors) inputs_.unfinished.clear();
  }

  // dbt exits with 0 or 1 after it has tried every node. After an interruption, its results are incomplete.
  Outcome outcome_of_exit(const Outcome& exit) {
    const int code = exit.exit_code.value_or(-1);
    if (const std::string error = code == 0 ? "" : read_fatal_dbt_error(folder_.log()); !error.empty())
      return outcome_of_fatal_dbt_error(without_secrets(error), fs::exists(folder_.manifest()));
    if (code == exit_not_found || code == exit_cannot_execute)
      return {RunStatus::failed, exit_bad_configuration,
              "dbt cannot be started: " + exit.reason +
                  "; install dbt and its adapter, or give its path as program"};
    if (code == exit_bad_configuration) return exit;
    if ((code != 0 && code != 1) || (code == 1 && !fs::exists(folder_.run_results())))
      return {RunStatus::failed, exit.exit_code,
              "dbt ended before it had finished: " + exit.reason + no_age_has_changed};
    Outcome outcome = record_results();
    // dbt fails for reasons of its own too, such as a warning with --warn-error.
    return outcome.status == RunStatus::succeeded ? exit : outcome;
  }

  Outcome record_results() {
    DbtRunResults results = read_dbt_run_results(folder_.run_results());
    const DbtManifest manifest = read_dbt_manifest(folder_.manifest());
    if (results.written_at < started_ - 1s || results.invocation_id != manifest.invocation_id)
      throw BadDbtArtifact{"run_results.json or manifest.json is from an earlier run of dbt"};
    for (DbtNodeResult& result : results.results) result.message = without_secrets(result.message);
    Outcome outcome = outcome_of_dbt_results(manifest, results);
    DbtRunRecord record = make_dbt_run_record(manifest, results, inputs_, job_.load, task_.reads_live_source);
    if (!has_result_for_each(inputs_.unfinished, manifest, results)) {
      outcome = {RunStatus::failed, std::nullopt,
                 "dbt has not found all that was left to do, so the next attempt builds everything"};
      record.unfinished.clear();
    } else if (record.models.empty() && record.tests.empty()) {
      if (outcome.status != RunStatus::succeeded) return outcome;
      return {
          RunStatus::failed, exit_bad_configuration,
          fmt::format("dbt {} found nothing to do{}", task_.dbt.command,
                      task_.dbt.select.empty() ? "" : " for select: " + quote(join(task_.dbt.select, " ")))};
    }
    // A backfill changes no age.
    if (job_.origin != RunOrigin::backfill)
      use_database_within_lease(
          context_, [&](Database& database) { record_dbt_run(database, job_.run, job_.load, record); });
    return outcome;
  }

  // A run's reason is stored in the control database.
  std::string without_secrets(const std::string& text) {
    if (!redactor_) {
      std::vector<std::string> secrets = resolve_secrets(job_, current_environment()).secrets;
      secrets.insert(secrets.end(), variables_.secrets.begin(), variables_.secrets.end());
      redactor_.emplace(secrets);
    }
    const std::string start = redactor_->feed(text);
    return start + redactor_->finish();
  }

  const RunContext& context_;
  const Job& job_;
  const DbtTask& task_;
  ResolvedVariables variables_;
  DbtWorkFolder folder_;
  std::string project_hash_;
  DbtRunInputs inputs_;
  Instant started_;
  std::optional<Redactor> redactor_;
};

}  // namespace

Outcome run_dbt(const RunContext& context, ResolvedVariables variables, const WriterAttachment* lake) {
  const fs::path project = context.job.config_folder / std::get<DbtTask>(context.job.task).dbt.project;
  if (!fs::exists(project / "dbt_project.yml"))
    return {RunStatus::failed, exit_bad_configuration,
            fmt::format("its project, {}, has no dbt_project.yml", project.string())};
  return DbtRun{context, std::move(variables), project}.run(lake);
}

}  // namespace freshet
