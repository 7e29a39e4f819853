#include "loader/sources/sql/postgres_source.h"

#include <fmt/core.h>
#include <libpq-fe.h>

#include <algorithm>
#include <future>
#include <map>

#include "loader/duckdb/connection.h"
#include "loader/duckdb/sql_text.h"
#include "loader/duckdb/thread_count.h"
#include "loader/duckdb/types.h"
#include "loader/reporting/errors.h"
#include "loader/sources/column.h"
#include "loader/sources/sql/connection_errors.h"
#include "loader/sources/sql/postgres_rows.h"
#include "loader/sources/sql/postgres_session.h"
#include "loader/sources/sql/postgres_standby.h"
#include "loader/sources/sql/postgres_transactions.h"
#include "loader/sources/sql/sql_source.h"

namespace freshet::loader {
namespace {

// Under this many pages, a second connection costs more than it gains.
constexpr std::int64_t min_pages_per_connection = 2'000;

constexpr Oid numeric_oid = 1700;

// The types that DuckDB's scanner reads exactly. Any other lands as its text, as the server writes it.
const std::map<Oid, std::string>& losslessly_scanned_types() {
  static const std::map<Oid, std::string> types{
      {16, "BOOLEAN"},          {17, "BLOB"},        {20, "BIGINT"},      {21, "SMALLINT"},
      {23, "INTEGER"},          {25, "VARCHAR"},     {700, "FLOAT"},      {701, "DOUBLE"},
      {1043, "VARCHAR"},        {1082, "DATE"},      {1083, "TIME"},      {1114, "TIMESTAMP"},
      {1184, timestamptz_type}, {2950, "UUID"},      {1000, "BOOLEAN[]"}, {1005, "SMALLINT[]"},
      {1007, "INTEGER[]"},      {1009, "VARCHAR[]"}, {1015, "VARCHAR[]"}, {1016, "BIGINT[]"},
      {1022, "DOUBLE[]"},       {2951, "UUID[]"}};
  return types;
}

// The value as the server prints it. A cast to text differs: it trims char(n), and adds a netmask to an inet.
std::string server_text_sql(const std::string& column) {
  return fmt::format("case when num_nonnulls({0}) = 1 then concat({0}) end", column);
}

SourceColumn to_column(const std::string& name, Oid type, int modifier) {
  const std::string column = quote_identifier(name);
  if (const auto exact = losslessly_scanned_types().find(type); exact != losslessly_scanned_types().end())
    return {name, exact->second, column, exact->second == "VARCHAR"};
  const int precision = (modifier - 4) >> 16;
  const int scale = (modifier - 4) & 0xFFFF;
  if (type == numeric_oid && modifier >= 0 && precision <= 38 && scale <= precision)
    return {name, fmt::format("DECIMAL({},{})", precision, scale), column};
  SourceColumn as_text{.name = name,
                       .type = "VARCHAR",
                       .expression = server_text_sql(column),
                       .is_wide_decimal = type == numeric_oid};
  // A negative scale is stored as one above 1,000.
  if (modifier >= 0) as_text.scale = scale > 1'000 ? 0 : scale;
  return as_text;
}

// A condition that fails on the server for a value that DuckDB's scanner would change: the scanner turns NaN
// into 0, and flattens an array. The error contains "freshet#" and the column's index, in any server
// language.
std::string value_guard_sql(const SourceColumn& column, std::size_t index, const std::string& wanted) {
  const std::string name = quote_identifier(column.name);
  const bool is_array = column.type.ends_with("[]");
  if (!is_array && !column.type.starts_with("DECIMAL")) return "";
  return fmt::format(
      " and case when ({}) and ({}) then ('freshet#' || {} || left({}::text, 0))::int > 0 else true end",
      is_array ? fmt::format("array_ndims({0}) > 1 or array_lower({0}, 1) <> 1", name) : name + " = 'NaN'",
      wanted, index, name);
}

class PostgresSource final : public SqlSource {
 public:
  PostgresSource(const std::string& dsn, int max_connections, std::string snapshot)
      : conninfo_{postgres_conninfo(dsn)},
        max_connections_{max_connections},
        snapshot_{std::move(snapshot)},
        session_{conninfo_} {}

  ~PostgresSource() override {
    if (attached_duckdb_ != nullptr) duckdb_query(attached_duckdb_->connection(), "detach source", nullptr);
  }

  std::vector<SourceColumn> describe(const Entity& entity) override {
    // Describing a statement does not run it, and needs no right to any column. The transaction makes a
    // pooler send the prepare and the describe to the same server connection.
    begin();
    const std::string all = "select * from " + relation(entity);
    prepare(all);
    const auto result = session_->check(::PQdescribePrepared(session_->get(), ""));
    std::vector<SourceColumn> columns;
    for (int field = 0; field < ::PQnfields(result.get()); ++field)
      columns.push_back(to_column(::PQfname(result.get(), field), ::PQftype(result.get(), field),
                                  ::PQfmod(result.get(), field)));

    const TextRow facts = query(fmt::format(R"(
        select (extract(epoch from clock_timestamp()) * 1e6)::bigint, (extract(epoch from clock_timestamp()::timestamp) * 1e6)::bigint,
               (select pg_relation_size(oid) / current_setting('block_size')::int from pg_class
                where oid = to_regclass({}) and relkind in ('r', 'm') and current_setting('server_version_num')::int >= 140000
                  and has_table_privilege(oid, 'select') /* as ctid needs */),
               current_setting('server_version_num')::int >= 140000 and version() ilike '%linux%')",
                                            entity.query.empty() ? text_literal(relation(entity)) : "null"))
                              .at(0);
    if (!entity.allow_row_security) require_no_row_security(all);
    query("commit");
    can_detect_lost_client_ = facts[3] == "t";
    server_clock_ = {Instant{Duration{std::stoll(*facts[0])}}, Instant{Duration{std::stoll(*facts[1])}}};
    pages_[entity.name] = std::stoll(facts[2].value_or("0"));
    return columns;
  }

  void require_access(const Entity& entity, const std::vector<ColumnMapping>& columns) override {
    const std::string names = join_mapped(
        columns, ", ", [](const ColumnMapping& column) { return quote_identifier(column.source.name); });
    first_rows(fmt::format("select {} from {} where false", names, relation(entity)));
  }

  [[nodiscard]] bool can_read_another_entity() const override { return session_ && snapshot_.empty(); }

  Instant now(bool has_time_zone) override {
    return has_time_zone ? server_clock_.first : server_clock_.second;
  }

  std::optional<OpenTransaction> oldest_open_transaction() override {
    return find_oldest_open_transaction(session_.value());
  }

  Instant current_as_of(Instant began) override {
    return std::min(began, find_standby_replay_time(session_.value()).value_or(began));
  }

  std::vector<TextRow> first_rows(const std::string& sql) override {
    begin(postgres_text_settings);
    const std::string limited = fmt::format("select * from {} limit 2", relation({.query = sql}));
    // A prepared statement cannot hold a second statement, which could end the read-only transaction.
    prepare(limited);
    std::vector<TextRow> rows = query(limited);
    query("commit");
    return rows;
  }

  void read(DuckDb& duckdb, const ReadRequest& request, const RowsConsumer& consume) override {
    std::vector<std::string> expressions;
    std::vector<std::string> types;
    const std::string wanted = filter_sql(request.filter, request.columns);
    std::string guards;
    for (const auto& [source, name, type, mask, hides_values] : request.columns) {
      const bool as_text = type == "VARCHAR" && source.type != type;
      if (!as_text) guards += value_guard_sql(source, types.size(), wanted);
      expressions.push_back(as_text ? server_text_sql(quote_identifier(source.name)) : source.expression);
      types.push_back(as_text ? type : source.type);
    }
    const std::string all = select(request, expressions) + guards;
    if (duckdb.expects_wide_rows())
      return read_wide_rows(duckdb, all + limit_sql(request), types, request, consume);
    const std::int64_t pages = pages_[request.entity.name];
    const std::int64_t useful_parts =
        request.may_read_in_parallel && request.filter.empty() ? pages / min_pages_per_connection : 1;
    const auto parts = static_cast<int>(
        std::clamp<std::int64_t>(useful_parts, 1, std::min(max_connections_, duckdb.threads())));
    const auto read_part = [&](DuckDb& reader, int part) {
      consume({reader,
               fmt::format("postgres_query('source', {})",
                           quote_literal(all + page_range_sql(pages, part, parts) + limit_sql(request))),
               types, part});
    };
    // Each part takes one connection, and DuckDB keeps them open.
    if (!holds_the_snapshot_ && (parts > 1 || max_connections_ == 1 || !snapshot_.empty())) session_.reset();
    // Each part then runs on the thread that asks for it. If a thread of DuckDB took it, ours would spin.
    if (parts > 1) use_one_thread(duckdb);
    attach(duckdb);
    try {
      DuckDbTransaction transaction{duckdb};
      set_up_transaction(duckdb, snapshot_, request.entity);
      const std::string snapshot = parts > 1 ? export_snapshot(duckdb) : "";
      std::vector<std::future<void>> others;
      for (int part = 1; part < parts; ++part) {
        // DuckDB would write the parts of a UNION ALL to a file one after the other.
        others.push_back(std::async(std::launch::async, [&, part, new_connection = duckdb.new_connection()] {
          const DuckDbTransaction its_own{*new_connection};
          set_up_transaction(*new_connection, snapshot, request.entity);
          read_part(*new_connection, part);
        }));
      }
      read_part(duckdb, 0);
      for (auto& other : others) other.get();
      transaction.commit();
    } catch (const QueryError& error) {
      throw_read_error(error, request.columns);
    }
  }

  std::vector<SourceTable> list_tables() override {
    return group_key_columns_by_table(query(R"(
        select nspname, relname, attname
        from pg_class
        join pg_namespace on pg_namespace.oid = relnamespace
        left join pg_index on indrelid = pg_class.oid and indisprimary
        left join pg_attribute on attrelid = indrelid and attnum = any (indkey)
        where relkind in ('r', 'p', 'm', 'v', 'f') and not relispartition and nspname !~ '^(pg_|information_schema$)'
          and has_any_column_privilege(pg_class.oid, 'select')
        order by 1, 2, array_position(indkey::int2[], attnum))"));
  }

  SourceConstraints list_constraints(const SourceTable& table) override {
    return group_constraint_columns(query(fmt::format(R"(
        select 'n', 0, attname, null, null, null, attnum::bigint from pg_attribute
        where attrelid = {0}::regclass and attnotnull and attnum > 0 and not attisdropped
        union all
        select contype::text, c.oid::bigint, own.attname, nspname::text, relname::text, other.attname::text, ordinal
        from pg_constraint as c
        cross join unnest(conkey) with ordinality as keys (attnum, ordinal)
        join pg_attribute as own on (own.attrelid, own.attnum) = (conrelid, keys.attnum)
        left join pg_class on pg_class.oid = confrelid
        left join pg_namespace on pg_namespace.oid = relnamespace
        left join pg_attribute as other on (other.attrelid, other.attnum) = (confrelid, confkey[1])
        where conrelid = {0}::regclass and contype in ('u', 'f') and convalidated and conparentid = 0
        order by 1, 2, 7)",
                                                      text_literal(relation({.table = table.name})))));
  }

  SourceComments read_comments(const SourceTable& table) override {
    return source_comments_from_rows(query(fmt::format(R"(
        select attname, description from pg_description
        left join pg_attribute on (attrelid, attnum) = (objoid, objsubid)
        where classoid = 'pg_class'::regclass and objoid = {}::regclass)",
                                                       text_literal(relation({.table = table.name})))));
  }

  // Our own connection stays open to hold the snapshot, and so counts as one of the max_connections.
  void begin_snapshot() override {
    query(
        "begin isolation level repeatable read read only; set local idle_in_transaction_session_timeout = 0");
    snapshot_ = query("select pg_export_snapshot()").at(0).at(0).value();
    holds_the_snapshot_ = true;
    max_connections_ = std::max(max_connections_ - 1, 1);
  }

 private:
  [[nodiscard]] std::string text_literal(const std::string& text) const override {
    return postgres_literal(text);
  }

  [[nodiscard]] std::string time_literal(Instant instant, const SourceColumn& column) const override {
    return quote_literal(timestamp_text(instant) + (column.type == timestamptz_type ? "+00" : ""));
  }

  std::vector<TextRow> query(const std::string& sql) { return session_->query(sql); }

  // An error in the last transaction has left that one open.
  void begin(const std::string& settings = "") {
    if (::PQtransactionStatus(session_->get()) != PQTRANS_IDLE) query("rollback");
    query("begin read only; " + postgres_timeouts_sql() + settings);
  }

  void prepare(const std::string& select) {
    session_->check(::PQprepare(session_->get(), "", select.c_str(), 0, nullptr));
  }

  // With row_security off, the server refuses a statement from which a policy would hide rows, also through a
  // view.
  void require_no_row_security(const std::string& select) {
    query("set local row_security = off");
    try {
      prepare(select);
    } catch (const PermanentError& refused) {
      throw configuration_error(
          fmt::format("row-level security may hide rows from this role ({}), so only a part of the table "
                      "would land; give the role BYPASSRLS, or give the entity allow_row_security: true if "
                      "that part is what you want",
                      refused.what()));
    }
  }

  void read_wide_rows(DuckDb& duckdb, const std::string& select, const std::vector<std::string>& types,
                      const ReadRequest& request, const RowsConsumer& consume) {
    if (!holds_the_snapshot_) begin();
    query(fmt::format("set local row_security = {}; {}{}", request.entity.allow_row_security ? "on" : "off",
                      postgres_timeouts_sql(), postgres_text_settings));
    try {
      read_postgres_row_by_row(duckdb, session_.value(), select, types, request, consume);
    } catch (const std::runtime_error& error) {
      throw_if_a_guard_failed(error.what(), request.columns);
      throw;
    }
    if (!holds_the_snapshot_) query("commit");
  }

  void attach(DuckDb& duckdb) {
    if (attached_duckdb_ != nullptr) return;
    // A timeout may have interrupted the `detach` of the previous entity.
    duckdb.execute("detach database if exists source");
    try {
      duckdb.execute(fmt::format("attach {} as source (type postgres, read_only)", quote_literal(conninfo_)));
      attached_duckdb_ = &duckdb;
    } catch (const QueryError& error) {
      throw_connection_error("", error.what());
    }
  }

  void set_up_transaction(DuckDb& duckdb, const std::string& snapshot, const Entity& entity) const {
    std::string statements =
        snapshot.empty() ? "" : "set transaction snapshot " + quote_literal(snapshot) + "; ";
    if (!entity.allow_row_security) statements += "set local row_security = off; ";
    // These connections belong to DuckDB, so we cannot cancel their queries. With this setting, the server
    // ends a query whose client has gone. It also ends one that is past the entity's timeout.
    if (can_detect_lost_client_) statements += "set local client_connection_check_interval = '1s'; ";
    duckdb.execute(fmt::format("call postgres_execute('source', {})",
                               quote_literal(statements + postgres_timeouts_sql() + postgres_text_settings)));
  }

  static std::string export_snapshot(DuckDb& duckdb) {
    return duckdb.query("from postgres_query('source', 'select pg_export_snapshot()')").at(0).at(0).value();
  }

  static std::string page_range_sql(std::int64_t pages, int part, int parts) {
    if (parts == 1) return "";
    const std::string from = fmt::format(" and ctid >= '({},0)'", pages * part / parts);
    return part + 1 == parts ? from : fmt::format("{} and ctid < '({},0)'", from, pages * (part + 1) / parts);
  }

  static void throw_if_a_guard_failed(const std::string& message, const std::vector<ColumnMapping>& columns) {
    constexpr std::string_view mark = "freshet#";
    const std::size_t last = message.rfind(mark);
    if (last != std::string::npos &&
        std::isdigit(static_cast<unsigned char>(message[last + mark.size()])) != 0) {
      throw bad_data_error(
          fmt::format("the column {} holds a value that its type in the lake cannot hold: NaN, or an array "
                      "that has several dimensions or does not start at 1; give it type: VARCHAR",
                      columns.at(std::stoul(message.substr(last + mark.size()))).name));
    }
  }

  [[noreturn]] static void throw_read_error(const QueryError& error,
                                            const std::vector<ColumnMapping>& columns) {
    const std::string message = error.what();
    throw_if_a_guard_failed(message, columns);
    constexpr std::string_view statement_end = R"(STDOUT (FORMAT "binary");)";
    const std::size_t end = message.rfind(statement_end);
    const std::string cause = end == std::string::npos ? message : message.substr(message.find(':', end) + 1);
    // DuckDB passes on only the text of the server's error, and not its SQLSTATE.
    if (cause.find("permission denied") != std::string::npos) throw configuration_error(cause);
    if (cause.find("due to lock timeout") != std::string::npos) throw TableLocked{cause};
    throw QueryError{cause, error.type()};
  }

  std::string conninfo_;
  int max_connections_;
  std::string snapshot_;
  std::optional<PostgresSession> session_;
  std::pair<Instant, Instant> server_clock_;
  std::map<std::string, std::int64_t> pages_;  // By entity.
  bool holds_the_snapshot_ = false;
  bool can_detect_lost_client_ = false;
  DuckDb* attached_duckdb_ = nullptr;
};

}  // namespace

std::unique_ptr<Source> open_postgres(const std::string& dsn, int max_connections,
                                      const std::string& snapshot) {
  return std::make_unique<PostgresSource>(dsn, max_connections, snapshot);
}

}  // namespace freshet::loader
