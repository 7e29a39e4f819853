#include "control/locks.h"

#include "os/process_tree.h"
#include "planner/data_age.h"

namespace freshet {
namespace {

std::vector<Lock> select_locks(Database& database, const std::optional<LoadName>& load) {
  std::vector<Lock> locks;
  for (const Row& row : database.query(R"(
           select locks.load, run_id, token, locks.host, state_dir, cancelled_by is not null as cancel_requested,
                  extract(epoch from lease) as lease, extract(epoch from expires_at) as expires_at,
                  (select adoptions from freshet.remote_jobs as jobs
                   where jobs.load = locks.load and jobs.run_id = locks.run_id) as adoptions
           from freshet.locks
           join freshet.runs on runs.id = run_id
           where $1::text is null or locks.load = $1)",
                                       load)) {
    locks.push_back({.load = row.get<LoadName>("load"),
                     .run = {row.get<RunId>("run_id"), row.get<std::int64_t>("token")},
                     .host = row.text("host"),
                     .state_dir = row.text("state_dir"),
                     .lease = row.get<Duration>("lease"),
                     .expires_at = row.get<Instant>("expires_at"),
                     .cancel_requested = row.get<bool>("cancel_requested"),
                     .adoptions = row.maybe<int>("adoptions")});
  }
  return locks;
}

}  // namespace

LockClaim make_lock_claim(const Config& config, const LoadStates& states, const Load& load,
                          std::int64_t version, const StartDecision& start) {
  const auto retry_after =
      start.origin == RunOrigin::run ? std::nullopt : config.retry.backoff_after(start.attempt);
  // The states may be a moment old. That can only make the run's data seem older than it is.
  const LoadName* oldest = upstream_with_oldest_data(load, states);
  const auto upstream_as_of =
      oldest != nullptr && states.contains(*oldest) ? states.at(*oldest).data_as_of : std::nullopt;
  return {&load, version, start, retry_after, new_random_token(), upstream_as_of};
}

std::vector<std::optional<GrantedLock>> claim_locks(Database& database, const LockClaimContext& claim_context,
                                                    const std::vector<LockClaim>& claims) {
  struct {
    SqlArray load, version, origin, slot, attempt, queue_id, due, retry_after, pools, pool_sizes, token;
    SqlArray tables, has_upstreams, upstream_as_of, reads_live_source;
  } columns;
  for (const LockClaim& claim : claims) {
    SqlArray sizes;
    for (const std::string& pool : claim.load->pools) sizes.add(claim_context.config.pools.at(pool));
    columns.load.add(claim.load->name);
    columns.version.add(claim.version);
    columns.origin.add(claim.start.origin);
    columns.slot.add(claim.start.slot);
    columns.attempt.add(claim.start.attempt);
    columns.queue_id.add(claim.start.from_queue);
    columns.due.add(claim.start.due);
    columns.retry_after.add(claim.retry_after);
    columns.pools.add(SqlArray{claim.load->pools});
    columns.pool_sizes.add(sizes);
    columns.token.add(claim.token);
    columns.tables.add(SqlArray{claim.load->declared_tables()});
    // Each table of a vault takes the age of the tables that it reads, which the loader finds out.
    columns.has_upstreams.add(!claim.load->data_upstreams.empty() && claim.load->vault() == nullptr);
    columns.upstream_as_of.add(claim.upstream_as_of);
    columns.reads_live_source.add(claim.load->reads_live_source);
  }
  const Rows rows = database.query(
      R"(
      select run_id, extract(epoch from run_slot) as slot,
             exists (select from freshet.remote_jobs as jobs where jobs.load = wanted.load and status is null) as has_remote_job,
             freshet.begin_data_age(run_id, tables::text[], has_upstreams, coalesce(upstream_as_of, '-infinity'),
                                    reads_live_source),
             -- This statement still sees the entry that its own claim has taken from the queue.
             freshet.set_action_of_run(run_id, (select action_id from freshet.queue where id = wanted.queue_id))
      from unnest($1::text[], $2::bigint[], $3::text[], $4::timestamptz[], $5::integer[], $6::bigint[],
                  $7::timestamptz[], $8::interval[], $9::text[], $10::text[], $11::bigint[],
                  $19::text[], $20::boolean[], $21::timestamptz[], $22::boolean[])
           with ordinality as wanted (load, version, origin, slot, attempt, queue_id, due, retry_after, pools,
                                     pool_sizes, token,
               tables, has_upstreams, upstream_as_of, reads_live_source, ordinal),
           freshet.claim(load, version, $12, origin, slot, attempt, queue_id, due, retry_after, pools::text[],
                         pool_sizes::integer[], $13, $14, $15, $16, $17, $18, token)
      order by ordinal)",
      columns.load, columns.version, columns.origin, columns.slot, columns.attempt, columns.queue_id,
      columns.due, columns.retry_after, columns.pools, columns.pool_sizes, columns.token,
      claim_context.now + Database::default_deadline - 1s, claim_context.config.max_concurrent,
      claim_context.config.lease, claim_context.revision.hash, claim_context.revision.commit, host_name(),
      claim_context.state_dir.string(), columns.tables, columns.has_upstreams, columns.upstream_as_of,
      columns.reads_live_source);
  std::vector<std::optional<GrantedLock>> results;
  for (const Row& row : rows) {
    const std::int64_t token = claims.at(results.size()).token;
    const auto id = row.maybe<RunId>("run_id");
    results.push_back(id ? std::optional{GrantedLock{
                               {*id, token}, row.get<Instant>("slot"), row.get<bool>("has_remote_job")}}
                         : std::nullopt);
  }
  return results;
}

LeaseRenewalResult renew_lease(Database& database, RunIdAndToken run) {
  const Rows rows = database.query(R"(
      update freshet.locks
      set expires_at = clock_timestamp() + lease
      from freshet.runs
      where run_id = $1 and runs.id = run_id and token = $2
      returning cancelled_by is not null as cancel_requested)",
                                   run.id, run.token);
  if (rows.empty()) return LeaseRenewalResult::lost;
  return rows.front().get<bool>("cancel_requested") ? LeaseRenewalResult::cancel_requested
                                                    : LeaseRenewalResult::held;
}

std::vector<FinishRunResult> finish_runs(Database& database, const std::vector<FinishedRun>& finished_runs) {
  struct {
    SqlArray run, token, status, exit_code, reason, retry, ago;
  } columns;
  for (const auto& [run, outcome, ago] : finished_runs) {
    columns.run.add(run.id);
    columns.token.add(run.token);
    columns.status.add(outcome.status);
    columns.exit_code.add(outcome.exit_code);
    columns.reason.add(outcome.reason);
    columns.retry.add(outcome.is_retryable());
    columns.ago.add(ago);
  }
  std::vector<FinishRunResult> results;
  for (const Row& row : database.query(R"(
           select freshet.finish(run, token, status, exit_code, reason, retry, ago) as result
           from unnest($1::bigint[], $2::bigint[], $3::text[], $4::integer[], $5::text[], $6::boolean[], $7::interval[])
                with ordinality as ending (run, token, status, exit_code, reason, retry, ago, ordinal)
           order by ordinal)",
                                       columns.run, columns.token, columns.status, columns.exit_code,
                                       columns.reason, columns.retry, columns.ago)) {
    const std::string& result = row.text("result");
    results.push_back(result == "recorded" ? FinishRunResult::recorded
                                           : (result == "too_late" ? FinishRunResult::too_late
                                                                   : FinishRunResult::unknown_run));
  }
  return results;
}

FinishRunResult finish_run(Database& database, RunIdAndToken run, const Outcome& outcome) {
  return finish_runs(database, {{run, outcome}}).at(0);
}

std::optional<RunIdAndToken> take_lock_for_maintenance(Database& database, RunIdAndToken parent,
                                                       const LoadName& load) {
  const auto id =
      database.query("select freshet.borrow($1, $2) as id", parent.id, load).at(0).maybe<RunId>("id");
  return id ? std::optional{RunIdAndToken{*id, parent.token}} : std::nullopt;
}

bool expire_lock(Database& database, RunId run, LockExpiryCause expiry_cause, const std::string& reason) {
  return database
      .query("select freshet.expire($1, $2, $3) as freed", run,
             expiry_cause == LockExpiryCause::supervisor_died, reason)
      .front()
      .get<bool>("freed");
}

Instant database_started_at(Database& database) {
  return database.query("select extract(epoch from pg_postmaster_start_time()) as at")
      .at(0)
      .get<Instant>("at");
}

std::vector<Lock> list_locks(Database& database) { return select_locks(database, std::nullopt); }

std::optional<Lock> find_lock(Database& database, const LoadName& load) {
  const std::vector<Lock> locks = select_locks(database, load);
  return locks.empty() ? std::nullopt : std::optional{locks.front()};
}

}  // namespace freshet
