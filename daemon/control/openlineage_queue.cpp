#include "control/openlineage_queue.h"

namespace freshet {
namespace {

constexpr Duration sender_lease = 30s;

}  // namespace

OpenLineageQueueState read_openlineage_queue(Database& database) {
  const Rows rows = database.query(
      "select *, (select count(*) from freshet.openlineage_events) as queued from freshet.openlineage");
  if (rows.empty()) return {};
  const Row& row = rows.front();
  return {.queued = row.get<std::int64_t>("queued"),
          .sent = row.get<std::int64_t>("sent"),
          .refused = row.get<std::int64_t>("refused"),
          .overflowed = row.get<std::int64_t>("overflowed"),
          .problem = row.text("problem"),
          .last_refusal = row.text("last_refusal")};
}

void turn_openlineage_queue_on(Database& database) {
  database.query(
      "insert into freshet.openlineage default values on conflict (only_row) do update set wanted_at = "
      "now()");
}

void prune_openlineage_queue(Database& database) {
  database.query("delete from freshet.openlineage where wanted_at < now() - interval '1 hour'");
  database.query("delete from freshet.openlineage_events where not exists (select from freshet.openlineage)");
}

bool claim_openlineage_queue(Database& database, SenderToken sender) {
  // A time that is further ahead than any wait means that the clock was set back.
  return !database
              .query(R"(
      update freshet.openlineage set sender = $1, not_before = now() + $2::interval
      where not_before not between now() and now() + interval '2 minutes'
        and exists (select from freshet.openlineage_events)
      returning sender)",
                     sender, sender_lease)
              .empty();
}

void release_openlineage_queue(Database& database, SenderToken sender) {
  database.query("update freshet.openlineage set sender = null, not_before = '-infinity' where sender = $1",
                 sender);
}

std::optional<QueuedRunEvent> oldest_openlineage_event(Database& database, SenderToken sender) {
  const Rows rows = database.query(R"(
      with renewed as (
          update freshet.openlineage set not_before = now() + $2::interval where sender = $1 returning sender
      ), oldest as (
          select * from freshet.openlineage_events order by id limit 1)
      select oldest.id, run_id, token, partial, oldest.status, extract(epoch from at) as at, oldest.exit_code,
             server_errors, (select config_id from freshet.scheduler), key as table_name, value as rows_written
      from renewed, oldest
      left join freshet.runs on runs.id = run_id
      left join jsonb_each_text(written) on true)",
                                   sender, sender_lease);
  if (rows.empty()) return std::nullopt;
  const Row& first = rows.front();
  QueuedRunEvent event{.id = first.get<std::int64_t>("id"),
                       .run = {first.get<RunId>("run_id"), first.maybe<std::int64_t>("token").value_or(0)},
                       .status = first.get<RunStatus>("status"),
                       .at = first.get<Instant>("at"),
                       .exit_code = first.maybe<int>("exit_code"),
                       .is_partial = first.maybe<bool>("partial").value_or(false),
                       .server_errors = first.get<int>("server_errors"),
                       .config = first.maybe<std::int64_t>("config_id")};
  for (const Row& row : rows) {
    if (const auto table = row.maybe<std::string>("table_name"))
      event.written[*table] = row.maybe<std::int64_t>("rows_written");
  }
  return event;
}

// This locks the event before the counters, as the trigger does, so the two cannot deadlock.
void remove_openlineage_event(Database& database, const QueuedRunEvent& event, const std::string& refusal) {
  database.query(R"(
      with removed as (delete from freshet.openlineage_events where id = $1 returning id)
      update freshet.openlineage
      set sent = sent + ($2 = '')::integer, refused = refused + ($2 <> '')::integer,
          last_refusal = coalesce(nullif($2, ''), last_refusal), failures = 0, problem = ''
      from removed)",
                 event.id, refusal);
}

void postpone_openlineage_event(Database& database, SenderToken sender, const QueuedRunEvent& event,
                                const std::string& problem) {
  database.query("update freshet.openlineage_events set server_errors = $2 where id = $1", event.id,
                 event.server_errors);
  database.query(R"(
      update freshet.openlineage
      set sender = null, problem = $2, failures = failures + 1,
          not_before = now() + least(2 ^ least(failures, 6), 60) * interval '1 second'
      where sender = $1)",
                 sender, problem);
}

}  // namespace freshet
