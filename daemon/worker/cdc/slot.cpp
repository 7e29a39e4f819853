#include "worker/cdc/slot.h"

#include <fmt/format.h>

#include <algorithm>

#include "contract/sources.h"
#include "contract/spelling.h"
#include "worker/failure.h"
#include "worker/output.h"
#include "worker/sql_text.h"

namespace freshet::worker {

std::string slot_name(const LoadName& load, const std::string& lake_id) {
  std::string name = lower_case(load.text()).substr(0, 36);
  std::ranges::replace_if(
      name, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); }, '_');
  return fmt::format("freshet_{}_{:.10}", name, sha256_of(lake_id + load.text()));
}

PostgresSession& Slot::session() { return session_ ? *session_ : session_.emplace(conninfo_); }

void Slot::require_readiness() {
  const Cells facts = session()
                          .query(R"(
      select current_setting('wal_level') = 'logical', current_setting('server_version_num')::int >= 140000, not pg_is_in_recovery(),
             rolsuper or rolreplication or exists (select from pg_roles where rolname = 'rds_replication' and pg_has_role(oid, 'usage')),
             quote_ident(rolname)
      from pg_roles where rolname = current_user)")
                          .at(0);
  if (facts[1] != "t" || facts[2] != "t")
    throw bad_configuration("cdc needs a primary server of PostgreSQL 14 or later");
  std::vector<std::string> remedies;
  if (facts[0] != "t")
    remedies.emplace_back("`alter system set wal_level = logical`, and restart the server");
  if (facts[3] != "t") remedies.push_back(fmt::format("`alter role {} replication`", *facts[4]));
  if (!remedies.empty())
    throw bad_configuration(fmt::format("the source is not set up for cdc; as a superuser, run {}",
                                        fmt::join(remedies, "; and ")));
}

std::optional<Slot::State> Slot::state() {
  const std::vector<Cells> found = session().query(fmt::format(R"(
      select coalesce(confirmed_flush_lsn, '0/0'), wal_status = 'lost', coalesce(pg_current_wal_lsn() - restart_lsn, 0)
      from pg_replication_slots where slot_name = '{}')",
                                                               name_));
  if (found.empty()) return std::nullopt;
  return State{parse_lsn(found[0][0].value()).value(), found[0][1] == "t", std::stoll(found[0][2].value())};
}

std::vector<std::uint32_t> Slot::published() {
  std::vector<std::uint32_t> tables;
  for (const Cells& row :
       session().query(fmt::format("select prrelid from pg_publication_rel join pg_publication as p on p.oid "
                                   "= prpubid where pubname = '{}'",
                                   name_)))
    tables.push_back(static_cast<std::uint32_t>(std::stoul(row[0].value())));
  return tables;
}

void Slot::publish(const std::vector<std::string>& tables) {
  const bool exists =
      !session().query(fmt::format("select from pg_publication where pubname = '{}'", name_)).empty();
  const std::string statement =
      exists ? fmt::format("alter publication {} set table {}", name_, fmt::join(tables, ", "))
             : fmt::format("create publication {} for table {} with (publish_via_partition_root)", name_,
                           fmt::join(tables, ", "));
  try {
    session().query(statement);
  } catch (const Failure& refused) {
    throw bad_configuration(fmt::format("its tables must be published ({}); as their owner, run `{}`",
                                        refused.what(), statement));
  }
}

Slot::Start Slot::create_anew() {
  if (state()) session().query(fmt::format("select pg_drop_replication_slot('{}')", name_));
  return create(name_, "");
}

Slot::Start Slot::start_beside() { return create(name_ + "_copy", "TEMPORARY"); }

Slot::Start Slot::create(const std::string& name, const char* kind) {
  const Cells room =
      session()
          .query("select count(*), current_setting('max_replication_slots') from pg_replication_slots")
          .at(0);
  if (room[0] == room[1])
    throw bad_configuration(
        fmt::format("the source has no replication slot left; drop one, or run `alter system set "
                    "max_replication_slots = {}` and restart it",
                    std::stoi(*room[1]) + 4));
  disconnect();
  PostgresSession holder{conninfo_ + " replication=database"};
  holder.query("set idle_in_transaction_session_timeout = 0");
  const Progress while_older_transactions_end{"making the slot", {}, false};
  const Cells made =
      holder.query(fmt::format("CREATE_REPLICATION_SLOT {} {} LOGICAL pgoutput EXPORT_SNAPSHOT", name, kind))
          .at(0);
  return {parse_lsn(made[1].value()).value(), made[2].value(), std::move(holder)};
}

Lsn Slot::end_of_log() {
  return parse_lsn(session().query("select pg_current_wal_flush_lsn()").at(0).at(0).value()).value();
}

void Slot::peek(Lsn until, const std::function<void(std::string_view)>& take) {
  PGconn* connection = session().get();
  session().query(fmt::format("begin; set local statement_timeout = 0; {}", postgres_text_settings));
  const std::string select = fmt::format(
      "select data from pg_logical_slot_peek_binary_changes('{0}', '{1}', null, 'proto_version', '1', "
      "'publication_names', '{0}')",
      name_, to_text(until));
  // Row by row, and in binary.
  if (::PQsendQueryParams(connection, select.c_str(), 0, nullptr, nullptr, nullptr, nullptr, 1) == 0)
    session().check(nullptr);
  ::PQsetSingleRowMode(connection);
  while (PGresult* reply = ::PQgetResult(connection)) {
    const PostgresSession::Result row = session().check(reply);
    if (::PQntuples(reply) > 0)
      take({::PQgetvalue(reply, 0, 0), static_cast<std::size_t>(::PQgetlength(reply, 0, 0))});
  }
  session().query("commit");
}

void Slot::advance(Lsn to) {
  session().query(
      fmt::format("select pg_replication_slot_advance(slot_name, '{1}') from pg_replication_slots where "
                  "slot_name = '{0}' and confirmed_flush_lsn < '{1}'",
                  name_, to_text(to)));
}

void Slot::evict_its_reader() {
  session().query(
      fmt::format("select pg_terminate_backend(active_pid, 10000) from pg_replication_slots where slot_name "
                  "in ('{0}', '{0}_copy') and active",
                  name_));
}

void Slot::drop() {
  evict_its_reader();
  session().query(fmt::format(
      "select pg_drop_replication_slot(slot_name) from pg_replication_slots where slot_name = '{}'", name_));
  try {
    session().query("set client_min_messages = warning; drop publication if exists " + name_);
  } catch (const Failure&) {
    say(fmt::format("the publication {} is another role's, and stays; it holds nothing back", name_));
  }
}

}  // namespace freshet::worker
