#include "control/loads.h"

#include <algorithm>
#include <set>
#include <sstream>

#include "control/runs.h"

namespace freshet {
namespace {

LoadState to_state(const Row& row) {
  LoadState state{.version = row.get<std::int64_t>("changed"),
                  .schedule_effective_from = row.get<Instant>("counts_from"),
                  .handled_through = row.get<Instant>("handled_through"),
                  .owed_since = row.maybe<Instant>("owed_since"),
                  .owed_next = row.maybe<Instant>("owed_next"),
                  .last_success = row.maybe<Instant>("last_success"),
                  .last_success_end = row.maybe<Instant>("last_landing"),
                  .last_duration = row.maybe<Duration>("last_duration"),
                  .typical_duration = row.maybe<Duration>("typical_duration"),
                  .retries_exhausted = row.get<bool>("gave_up"),
                  .script_reads_slot = row.get<bool>("script_reads_slot")};
  state.last_real_success = row.maybe<Instant>("last_real_success");
  state.data_as_of = row.maybe<Instant>("data_as_of");
  state.source_as_of = row.maybe<Instant>("source_as_of");
  state.run_input_as_of = row.maybe<Instant>("input_as_of");
  std::istringstream counts{row.maybe<std::string>("run_counts").value_or("")};
  for (std::string status; counts >> status;) counts >> state.ended_runs[parse_run_status(status)];
  if (const auto slots = row.maybe<int>("backfill_slots"))
    state.backfill = {*slots, row.get<int>("backfill_succeeded"), row.get<int>("backfill_queued")};
  if (row.maybe<RunId>("id")) state.last_run = run_from_row(row);
  if (const auto since = row.maybe<Instant>("current_entity_since"); since && state.running())
    state.progress = {row.text("current_entity"), *since};
  std::istringstream pools{row.maybe<std::string>("pools").value_or("")};
  for (std::string pool; pools >> pool;) state.held_pools.push_back(pool);
  state.ordered_action_of_last_run = row.maybe<OperatorActionId>("ordered_action_of_run");
  if (const auto status = row.maybe<std::string>("condition_status")) {
    const auto index = std::ranges::find(condition_status_names, *status) - condition_status_names.begin();
    state.condition = {row.get<Instant>("condition_slot"), row.get<Instant>("condition_since"),
                       static_cast<ConditionStatus>(index), row.text("condition_detail")};
  }
  if (auto by = row.maybe<std::string>("paused_by")) {
    state.pause = Pause{std::move(*by), row.text("pause_reason"), row.maybe<Instant>("paused_until"),
                        row.get<Instant>("paused_at"), row.text("pause_selector")};
  }
  return state;
}

std::vector<UpstreamRun> read_queue_waits(const Row& row) {
  std::vector<UpstreamRun> waits;
  // Each is a load's name, and then a slot if it has one.
  for (const std::string& wait :
       row.maybe<std::vector<std::string>>("queue_waits").value_or(std::vector<std::string>{})) {
    const std::size_t space = wait.find(' ');
    UpstreamRun& upstream = waits.emplace_back(UpstreamRun{LoadName{wait.substr(0, space)}});
    if (space != std::string::npos) from_sql(wait.substr(space + 1), upstream.slot.emplace());
  }
  return waits;
}

void add_row(ChangedLoadStates& loads, const Row& row) {
  LoadState& state = loads.states.emplace(row.get<LoadName>("load"), to_state(row)).first->second;
  if (const auto id = row.maybe<QueuedAttemptId>("queue_id")) {
    const QueuedAttempt queued{*id,
                               row.get<RunOrigin>("queue_origin"),
                               row.maybe<Instant>("queue_slot"),
                               row.get<int>("queue_attempt"),
                               row.get<Instant>("not_before"),
                               row.maybe<OperatorActionId>("ordered_action"),
                               read_queue_waits(row),
                               row.get<std::vector<std::string>>("queue_entities")};
    if (queued.origin == RunOrigin::backfill) {
      state.backfill.next = queued;
    } else {
      state.queue.push_back(queued);
    }
  }
  loads.config = row.maybe<ConfigId>("config_id");
}

}  // namespace

ChangedLoadStates read_loads_changed_after(Database& database, std::int64_t change) {
  ChangedLoadStates loads;
  const auto add = [&loads](const Row& row) { add_row(loads, row); };
  // One statement, so that all rows come from one snapshot. A load has a row for each entry of its queue. Of
  // a backfill, only the first queued slot has a row.
  database.for_each_row(add, R"(
      select loads.name as load, changed, gave_up, script_reads_slot, paused_by, pause_reason, pause_selector, extract(epoch from paused_at) as paused_at,
             extract(epoch from counts_from) as counts_from, extract(epoch from handled_through) as handled_through,
             extract(epoch from owed_since) as owed_since, extract(epoch from owed_next) as owed_next,
             extract(epoch from paused_until) as paused_until,
             extract(epoch from nullif(data_as_of, '-infinity')) as data_as_of,
             extract(epoch from nullif(source_as_of, '-infinity')) as source_as_of,
             extract(epoch from nullif(input_as_of, '-infinity')) as input_as_of,
             extract(epoch from last_success) as last_success, extract(epoch from last_landing) as last_landing,
             extract(epoch from case when last_success = marked_at then success_before_mark else last_success end) as last_real_success,
             extract(epoch from last_duration) as last_duration, extract(epoch from typical_duration) as typical_duration,
             (select string_agg(counts.status || ' ' || counts.runs, ' ')
              from freshet.run_counts as counts where counts.load = loads.name) as run_counts,
             runs.id, runs.origin, extract(epoch from runs.slot) as slot, runs.attempt, runs.status, exit_code, runs.reason, warnings,
             extract(epoch from started_at) as started_at, extract(epoch from finished_at) as finished_at, runs.host,
             current_entity, extract(epoch from current_entity_since) as current_entity_since,
             null as config_hash, null as commit, backfills.slots as backfill_slots, backfills.succeeded as backfill_succeeded,
             (select count(*) from freshet.queue where load = loads.name and origin = 'backfill') as backfill_queued,
             (select array_to_string(pools, ' ') from freshet.locks where locks.load = loads.name) as pools,
             queue.id as queue_id, queue.origin as queue_origin, extract(epoch from queue.slot) as queue_slot,
             queue.attempt as queue_attempt, extract(epoch from not_before) as not_before,
             case when asked.is_ordered then asked.id end as ordered_action, coalesce(asked.entities, '{}') as queue_entities,
             case when asked.is_ordered then array(select concat_ws(' ', load, extract(epoch from slot))
                                                   from freshet.queue_waits where queue_id = queue.id order by 1) end as queue_waits,
             case when runs.action_id is not null
                  then (select id from freshet.actions where id = runs.action_id and is_ordered) end as ordered_action_of_run,
             conditions.status as condition_status, conditions.detail as condition_detail,
             extract(epoch from conditions.slot) as condition_slot, extract(epoch from conditions.since) as condition_since,
             (select config_id from freshet.scheduler) as config_id
      from freshet.loads
      -- The limit makes Postgres use the index. For thousands of loads it would read every run.
      left join lateral (select * from freshet.runs where id = loads.last_run_id limit 1) as runs on true
      left join freshet.backfills on backfills.load = loads.name
      left join lateral (
          select * from freshet.queue where load = loads.name and origin <> 'backfill'
          union all
          (select * from freshet.queue where load = loads.name and origin = 'backfill' order by slot limit 1)
      ) as queue on true
      left join freshet.actions as asked on asked.id = queue.action_id
      left join freshet.conditions on conditions.load = loads.name and conditions.status <> 'unchecked'
                                  and conditions.last_run_id is not distinct from loads.last_run_id
      where changed > $1
      order by queue.id)",
                        change);
  return loads;
}

void register_load(Database& database, const LoadName& load) {
  LoadStateTransaction change{database};
  database.query("insert into freshet.loads (name, changed) values ($1, $2) on conflict do nothing", load,
                 change.number());
  change.commit();
}

void record_loads_using_slot_env_var(Database& database, const LoadStateTransaction& change,
                                     const std::vector<LoadName>& loads) {
  database.query(R"(
      update freshet.loads set script_reads_slot = not script_reads_slot, changed = $2
      where script_reads_slot <> (name in (select unnest($1::text[]))))",
                 SqlArray{loads}, change.number());
}

std::vector<SlotSkipRequest> record_skipped_slots(Database& database, std::vector<SlotSkipRequest> requests) {
  SqlArray names;
  SqlArray versions;
  SqlArray newest_missed;
  for (const auto& [load, version, skip] : requests) {
    names.add(load);
    versions.add(version);
    newest_missed.add(skip.missed.empty() ? std::nullopt : std::optional{skip.missed.back()});
  }
  LoadStateTransaction change{database};
  std::set<LoadName> current;
  for (const Row& row : database.query(R"(
           update freshet.loads
           set changed = $1, handled_through = greatest(handled_through, skip.newest_missed)
           from unnest($2::text[], $3::bigint[], $4::timestamptz[]) as skip (load, version, newest_missed)
           where name = skip.load and changed = skip.version
           returning name)",
                                       change.number(), names, versions, newest_missed)) {
    current.insert(row.get<LoadName>("name"));
  }
  std::erase_if(requests, [&](const SlotSkipRequest& request) { return !current.contains(request.load); });

  std::vector<MissedSlot> missed;
  SqlArray dropped;
  for (const auto& [load, version, skip] : requests) {
    for (const Instant slot : skip.missed) missed.push_back({load, slot, skip.reason});
    for (const QueuedAttemptId id : skip.dropped) dropped.add(id);
  }
  record_missed_slots(database, change, missed);
  database.query("delete from freshet.queue where id = any ($1::bigint[])", dropped);
  change.commit();
  return requests;
}

}  // namespace freshet
