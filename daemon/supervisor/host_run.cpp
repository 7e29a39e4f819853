#include "supervisor/host_run.h"

#include <fmt/format.h>

#include "lake/attachment.h"
#include "lake/location.h"
#include "lake/writer_role.h"
#include "supervisor/database_step.h"
#include "supervisor/dbt_run.h"
#include "supervisor/local_run.h"

namespace freshet {
namespace {

Outcome create_lake_in_run(const RunContext& context) {
  Job job = context.job;
  job.task = LoaderTask{.action = LoaderTask::Action::create_lake};
  return LocalRun{{job, context.signals, context.lease, context.log}}.run();
}

// Returns an outcome if the run must end without starting its command.
std::variant<WriterAttachment, Outcome> give_access_to_lake(const RunContext& context) {
  const Job& job = context.job;
  std::optional<LakeIdentity> lake;
  use_database_within_lease(context, [&](Database& database) { lake = find_lake(database); });
  if (!lake || !lake->guarded) {
    if (Outcome creation = create_lake_in_run(context); creation.status != RunStatus::succeeded)
      return creation;
  }
  bool has_role = false;
  use_database_within_lease(context, [&](Database& database) {
    lake = find_lake(database);
    has_role = grant_writer_role(database);
    record_run_writes_to_lake(database, job.run);
  });
  if (!has_role)
    return Outcome{
        RunStatus::failed, exit_bad_configuration,
        fmt::format("the role {0} is missing; have an administrator run `create role {0} login` and give "
                    "it a password, and put that in {1}",
                    writer_role, writer_password_variable)};
  return make_writer_attachment(job.database, lake_data_path(job.database, lake));
}

Outcome run_with_lake_access(const RunContext& context) {
  auto access = give_access_to_lake(context);
  if (const auto* failure = std::get_if<Outcome>(&access)) return *failure;
  const auto& lake = std::get<WriterAttachment>(access);
  const ResolvedVariables variables{{{"FRESHET_LAKE_ATTACH", attach_statements(lake)},
                                     {"FRESHET_LAKE_CATALOG", lake.catalog},
                                     {"FRESHET_LAKE_DATA_PATH", lake.data_path},
                                     {"PGAPPNAME", application_name_of_run(context.job.run.id)}},
                                    lake.secrets};
  return std::holds_alternative<DbtTask>(context.job.task) ? run_dbt(context, variables, &lake)
                                                           : LocalRun{context, variables}.run();
}

}  // namespace

Outcome run_on_this_host(const RunContext& context) {
  const bool is_dbt = std::holds_alternative<DbtTask>(context.job.task);
  if (!is_dbt && !context.job.writes_to_lake) return LocalRun{context}.run();
  Outcome outcome;
  try {
    outcome = context.job.writes_to_lake ? run_with_lake_access(context) : run_dbt(context, {}, nullptr);
  } catch (const std::runtime_error& error) {
    outcome = {RunStatus::failed, std::nullopt, error.what()};
  }
  if (outcome.status == RunStatus::failed) context.log.note(outcome.reason);
  return outcome;
}

}  // namespace freshet
