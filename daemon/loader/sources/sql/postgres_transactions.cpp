#include "loader/sources/sql/postgres_transactions.h"

#include <fmt/core.h>

#include "loader/duckdb/sql_text.h"
#include "os/wait.h"

namespace freshet::loader {
namespace {

// The ids of transactions that have written, and whose start time this session cannot see. On a standby, the
// primary's open transactions show only as gaps below the newest finished id.
constexpr const char* transactions_of_unknown_age = R"(
    select backend_xid::text as id from pg_stat_activity
    where datname = current_database() and backend_xid is not null and xact_start is null
    union all
    select transaction::text from pg_prepared_xacts where database = current_database()
    union all
    select id::text
    from txid_current_snapshot() as now,
         generate_series(txid_snapshot_xmin(now), least(txid_snapshot_xmax(now) - 1, txid_snapshot_xmin(now) + 10000)) as id
    where pg_is_in_recovery() and not txid_visible_in_snapshot(id, now))";

bool wait_for_transactions_of_unknown_age(const PostgresSession& session) {
  // After one wait has timed out, later waits are short. Otherwise one long transaction would delay every
  // entity of the load.
  static Duration longest_wait = 2s;
  const auto ids =
      session.query(fmt::format("select array_agg(id) from ({}) as open", transactions_of_unknown_age))
          .at(0)
          .at(0);
  if (!ids) return true;
  const std::string still_open = fmt::format("select from ({}) as open where id = any ({}::text[]) limit 1",
                                             transactions_of_unknown_age, quote_literal(*ids));
  for (const auto give_up = BootClock::now() + longest_wait; BootClock::now() < give_up;) {
    wait_readable({}, 20ms);
    if (session.query(still_open).empty()) return true;
  }
  longest_wait = 50ms;
  return false;
}

}  // namespace

std::optional<OpenTransaction> find_oldest_open_transaction(const PostgresSession& session) {
  if (!wait_for_transactions_of_unknown_age(session)) return OpenTransaction{};
  // Transactions that have not written yet count too, because now() gives the time at which a transaction
  // began. freshet's own transactions only read, so they do not count.
  const auto microseconds = session
                                .query(R"(
      select ceil(extract(epoch from clock_timestamp() - min(xact_start)) * 1e6)::bigint
      from pg_stat_activity
      where datname = current_database() and backend_type in ('client backend', 'logical replication worker', 'pg_cron')
        and pid <> pg_backend_pid() and (application_name !~ '^freshet( run [0-9]+)?$' or backend_xid is not null))")
                                .at(0)
                                .at(0);
  if (!microseconds) return std::nullopt;
  return OpenTransaction{Duration{std::stoll(*microseconds)}};
}

}  // namespace freshet::loader
