#include "worker/cdc/captured_table.h"

#include <fmt/format.h>

#include <algorithm>

#include "contract/spelling.h"
#include "worker/failure.h"
#include "worker/sql_text.h"

namespace freshet::worker {
namespace {

// Postgres refuses updates and deletes of a published table that has none. Of a partitioned one, each
// partition counts.
void require_replica_identity(const PostgresSession& session, const CapturedTable& table) {
  for (const Cells& row : session.query(fmt::format(R"(
           select oid::regclass, relpersistence = 'p'
           from pg_class as c
           where relkind = 'r' and (oid = {0} or oid in (select relid from pg_partition_tree({0})))
             and (relpersistence <> 'p' or relreplident <> 'f' and not exists (
                  select from pg_index where indrelid = c.oid and indimmediate and indisvalid
                                         and (relreplident = 'd' and indisprimary or relreplident = 'i' and indisreplident))))",
                                                    table.id))) {
    if (row[1] != "t")
      throw bad_configuration(fmt::format(
          "{0} is unlogged, so its changes cannot be captured; run `alter table {0} set logged`", *row[0]));
    throw bad_configuration(
        fmt::format("{0} has no replica identity, so publishing it would make its updates and deletes fail; "
                    "give it a primary key, or run `alter table {0} replica identity full`",
                    *row[0]));
  }
}

// Those by which a change says which row it is of, the primary key first.
std::vector<std::vector<std::string>> identifying_keys(const PostgresSession& session, std::uint32_t table) {
  std::vector<std::vector<std::string>> keys;
  std::optional<std::string> index;
  for (const Cells& row : session.query(fmt::format(R"(
           select indexrelid, attname
           from pg_index
           join pg_class as c on c.oid = indrelid
           join pg_attribute on attrelid = indrelid and attnum = any ((indkey::int2[])[0:indnkeyatts - 1])
           where indrelid = {} and indisunique and indimmediate and indisvalid and indpred is null and indexprs is null
             and (relreplident = 'f' or relreplident = 'd' and indisprimary or relreplident = 'i' and indisreplident)
           order by indisprimary desc, 1, 2)",
                                                    table))) {
    if (std::exchange(index, row[0]) != row[0]) keys.emplace_back();
    keys.back().push_back(row[1].value());
  }
  return keys;
}

}  // namespace

CapturedTable inspect_table(const PostgresSession& session, const Entity& entity) {
  const Cells facts = session
                          .query(fmt::format(R"(
      select c.oid, format('%I.%I', nspname, relname),
             relkind = 'p' or relkind = 'r' and not exists (select from pg_inherits where inhparent = c.oid),
             has_any_column_privilege(c.oid, 'select'), quote_ident(current_user), row_security_active(c.oid)
      from pg_class as c join pg_namespace as n on n.oid = relnamespace
      where c.oid = {}::regclass)",
                                             postgres_literal(each(entity.table, ".", identifier))))
                          .at(0);
  CapturedTable table{static_cast<std::uint32_t>(std::stoul(facts[0].value())), facts[1].value()};
  if (facts[2] != "t")
    throw bad_configuration(
        table.name +
        " is a view, a foreign table or one that others inherit, so its changes cannot be captured");
  if (facts[3] != "t")
    throw bad_configuration(fmt::format(
        "its first copy needs the right to read it; run `grant select on {} to {}`", table.name, *facts[4]));
  if (facts[5] == "t")
    throw bad_configuration(
        fmt::format("row security would hide rows of {} from its first copy; run `alter role {} bypassrls`",
                    table.name, *facts[4]));
  require_replica_identity(session, table);

  for (const Cells& column : session.query(fmt::format(
           "select attname, attgenerated <> '', format('%s %s %s;', attnum, atttypid, atttypmod) from "
           "pg_attribute where attrelid = {} and attnum > 0 and not attisdropped order by attnum",
           table.id))) {
    if (entity.options_of(*column[0]).exclude) continue;
    if (column[1] == "t")
      throw bad_configuration(fmt::format(
          "the column {} is generated, and PostgreSQL sends no changes of it; exclude it under columns:",
          *column[0]));
    table.layout += *column[0] + " " + *column[2];
  }

  const auto keys = identifying_keys(session, table.id);
  if (!keys.empty()) table.key = keys.front();
  if (entity.write != Entity::Write::merge) return table;
  if (std::ranges::count(keys, in_any_case(entity.primary_key), in_any_case) == 0)
    throw bad_configuration(
        keys.empty()
            ? table.name +
                  " has no unique key by which to merge its changes; give it one, or use write: append"
            : fmt::format("its primary_key must be the key by which {} names a changed row, which is {}",
                          table.name, fmt::join(keys.front(), ", ")));
  table.key = entity.primary_key;
  return table;
}

}  // namespace freshet::worker
