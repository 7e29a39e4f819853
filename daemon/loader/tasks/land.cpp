#include <fmt/core.h>

#include <algorithm>

#include "control/table_ages.h"
#include "loader/age/landing_ages.h"
#include "loader/checks/landing_checks.h"
#include "loader/connectors/connector.h"
#include "loader/connectors/make_connector.h"
#include "loader/context/load_context.h"
#include "loader/duckdb/sql_text.h"
#include "loader/duckdb/thread_count.h"
#include "loader/ducklake/lake.h"
#include "loader/landing/commit.h"
#include "loader/landing/partition_value_length.h"
#include "loader/landing/pending_landing.h"
#include "loader/landing/wide_rows.h"
#include "loader/reporting/errors.h"
#include "loader/reporting/log.h"
#include "loader/reporting/run_outcome.h"
#include "loader/sources/time_limits.h"
#include "loader/tasks/tasks.h"
#include "loader/trial/adapt_entities.h"
#include "loader/trial/compare_tables.h"
#include "text/strings.h"

namespace freshet::loader {
namespace {

// Reads the landing's record, because only that shows whether a commit with no reply has happened.
LandingHistoryEntry final_landing_record(LoadContext& context, const Entity& entity,
                                         const std::string& problem) {
  if (!problem.empty()) {
    context.control.disconnect();
    record_failed_landing(context.control.get(), context.job.run, {entity.name, entity.lake_table()},
                          problem);
  }
  for (LandingHistoryEntry& landing : list_landings(context.control.get(), {.runs = {context.job.run.id}})) {
    if (landing.entity == entity.name) return std::move(landing);
  }
  return {.status = "failed", .problem = problem};
}

// What the control database holds about the load's entities when the run starts.
struct StoredState {
  EntityWatermarks entities;
  CheckResults checks;
  std::vector<TableDataAge> ages;
};

PreparedLandings prepare_and_check(LoadContext& context, Connector& connector, const AtomicEntityGroup& group,
                                   StoredState& stored) {
  PreparedLandings prepared;
  const auto prepare = [&] {
    prepared = connector.prepare_landings(context, group, stored.entities);
    return std::span<const PendingLanding>{prepared.landings};
  };
  try {
    // A stream of changes cannot be read a second time in one run.
    if (group.entities.front()->extract == Entity::Extract::cdc) {
      use_all_threads(context.duckdb);
      prepare();
    } else {
      prepare_again_if_rows_are_wide(context.duckdb, context.current_entity.name(), prepare);
    }
  } catch (const EmptyReadError& read) {
    fail_check_for_empty_read(context, read);
  }
  check_landings(context, prepared.landings, stored.checks);
  for (const PendingLanding& landing : prepared.landings) require_short_partition_values(context, landing);
  return prepared;
}

PreparedLandings prepare_and_measure(LoadContext& context, Connector& connector,
                                     const AtomicEntityGroup& group, StoredState& stored) {
  for (const Entity* entity : group.entities) complete_entity_from_source(context, connector, entity->name);
  // A backfill brings old data, and changes no table's age.
  if (context.job.origin == RunOrigin::backfill) return prepare_and_check(context, connector, group, stored);
  std::vector<DataAgeBeforeExtract> before;
  group.for_each([&](std::size_t index) {
    const Entity& entity = *group.entities[index];
    before.push_back(read_data_age_before_extract(context, entity, stored.ages,
                                                  [&] { return connector.open_source(context, entity); }));
  });
  PreparedLandings prepared = prepare_and_check(context, connector, group, stored);
  group.for_each([&](std::size_t index) {
    measure_landing_data_age(context, prepared.landings.at(index), before[index], prepared.has_backlog);
  });
  return prepared;
}

std::string names_in(const AtomicEntityGroup& group) {
  return join_mapped(group.entities, ", ", std::mem_fn(&Entity::name));
}

// Entities that land together fail together, so the shortest timeout counts for all. With no timeout, a wait
// for a lock must still leave time for the later entities. After the last group there are none.
TimeLimits time_limits_of(const AtomicEntityGroup& group, bool is_last, Duration run_time_left) {
  TimeLimits limits;
  for (const Entity* entity : group.entities) {
    if (entity->timeout)
      limits.timeout = std::min(*entity->timeout, limits.timeout.value_or(Duration::max()));
  }
  if (!limits.timeout && !is_last) limits.lock_wait = std::clamp<Duration>(run_time_left / 4, 1s, 10min);
  return limits;
}

// The commit is outside the limits, because an interrupt would leave its result in doubt.
PreparedLandings prepare_within(const TimeLimits& limits, LoadContext& context, Connector& connector,
                                const AtomicEntityGroup& group, StoredState& stored) {
  PreparedLandings prepared;
  try {
    run_with_entity_timeout(context.duckdb, limits,
                            [&] { prepared = prepare_and_measure(context, connector, group, stored); });
  } catch (const EntityTimedOut& error) {
    if (group.entities.size() == 1) throw;
    throw std::runtime_error{context.current_entity.name() + ": " + error.what()};
  } catch (const TableLocked& error) {
    if (!limits.lock_wait) throw;
    throw std::runtime_error{fmt::format("{}; to wait longer than {}, give the entity timeout_minutes",
                                         trim(error.what()), format_duration(*limits.lock_wait))};
  }
  return prepared;
}

// Returns whether the source has a backlog.
bool land_group(LoadContext& context, Connector& connector, const AtomicEntityGroup& group,
                StoredState& stored, const TimeLimits& limits) {
  if (!context.job.loader().dry_run) log_line(names_in(group) + ": started");
  context.current_entity.set(names_in(group));
  context.lake.attach_again_if_needed();
  use_one_thread(context.duckdb);
  auto [landings, after_commit, has_backlog] = prepare_within(limits, context, connector, group, stored);
  context.current_entity.set(names_in(group));
  if (context.job.loader().dry_run) {
    for (const PendingLanding& landing : landings) {
      log_line(fmt::format("{}: would have {}", landing.entity.name, describe(landing.preview())));
      log_line(
          fmt::format("{}: {}", landing.entity.name, describe_expected_data_age(landing.measured_as_of)));
    }
    return false;
  }
  commit_landings(context, landings);
  if (after_commit) after_commit();
  return has_backlog;
}

// If an operator has accepted an empty landing of an entity, this run may empty its table.
void allow_accepted_empty_reads(LoadContext& context, const CheckResults& checks) {
  for (Entity& entity : std::get<LakeLoad>(context.load.work.value()).entities) {
    for (const StoredCheckResult& result : checks)
      entity.allow_empty |= result.is_accepted && result.fewest_rows == 0 && result.entity == entity.name;
  }
}

// Returns whether the whole group has landed.
bool report_landings(LoadContext& context, const AtomicEntityGroup& group, const std::string& problem,
                     Duration taken) {
  if (context.job.loader().dry_run) return problem.empty();
  bool landed = true;
  for (const Entity* entity : group.entities) {
    const LandingHistoryEntry landing = final_landing_record(context, *entity, problem);
    landed = landed && landing.status != "failed";
    if (landing.status != "failed")
      log_line(fmt::format("{}: {}{} ({})", entity->name,
                           problem.empty() ? "" : "it has landed despite the error: ", describe(landing),
                           format_duration(taken)));
  }
  return landed;
}

}  // namespace

int land_entities(const Job& job) {
  const BootClock::time_point run_ends = BootClock::now() + job.timeout;
  LoadContext context{job, job.loader().dry_run ? Lake::Access::read : Lake::Access::write};
  if (job.loader().trial) adapt_entities_to_trial(context);
  if (!job.loader().dry_run && !job.loader().arguments.empty())
    mark_run_partial(context.control.get(), job.run);
  StoredState stored{read_entity_watermarks(context.control.get(), job.load, job.run.id),
                     list_current_check_results(context.control.get(), job.load),
                     list_table_ages(context.control.get(), job.load)};
  allow_accepted_empty_reads(context, stored.checks);
  RunOutcome outcome{job.loader().dry_run};
  const auto connector = make_connector(context.load.lake_load()->connection);
  const std::vector<AtomicEntityGroup> groups = connector->group_entities(context);
  for (const AtomicEntityGroup& group : groups) {
    const BootClock::time_point began = BootClock::now();
    const bool landed_earlier = !group.is_read_by_every_attempt &&
                                std::ranges::all_of(group.entities, [&stored](const Entity* entity) {
                                  return stored.entities[entity->name].landed_in_earlier_attempt;
                                });
    if (landed_earlier)
      group.for_each([&](std::size_t index) {
        record_entity_already_landed(context.control.get(), job.run, *group.entities[index]);
      });
    bool has_backlog = false;
    const std::string problem = landed_earlier ? "" : outcome.run_catching(names_in(group), [&] {
      has_backlog = land_group(context, *connector, group, stored,
                               time_limits_of(group, &group == &groups.back(), run_ends - began));
    });
    context.current_entity.set("");
    if (has_backlog) {
      log_warning(group.entities.front()->name,
                  "only part of the backlog has landed, to stay within the timeout; the next attempt "
                  "continues from there");
      outcome.ask_for_a_retry();
    }
    context.duckdb.drop_temp_tables();
    context.duckdb.expect_wide_rows(false);
    if (!job.loader().dry_run) fs::remove_all(context.spool_folder());
    if (!report_landings(context, group, problem, BootClock::now() - began)) outcome.fail_with_last_error();
  }
  outcome.log_skipped();
  use_all_threads(context.duckdb);
  if (job.loader().trial) write_comparisons_with_live_tables(context);
  if (!job.loader().dry_run) return outcome.exit_code();
  log_line("a dry run: nothing was written");
  return outcome.exit_code() == 0 ? 0 : 1;
}

}  // namespace freshet::loader
