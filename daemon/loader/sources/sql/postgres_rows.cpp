#include "loader/sources/sql/postgres_rows.h"

#include <fmt/format.h>

#include <memory>
#include <new>

#include "loader/duckdb/column_aliases.h"
#include "loader/duckdb/lossless_cast.h"
#include "loader/sources/text_rows.h"

namespace freshet::loader {
namespace {

class PostgresRows final : public RowStream {
 public:
  PostgresRows(const PostgresSession& session, const std::string& select) : session_{session} {
    // Unlike PQsendQuery, this refuses a second statement.
    if (::PQsendQueryParams(session.get(), select.c_str(), 0, nullptr, nullptr, nullptr, nullptr, 0) == 0)
      throw std::runtime_error{::PQerrorMessage(session.get())};
    ::PQsetSingleRowMode(session.get());
  }

  bool next() override {
    row_ = session_.check(::PQgetResult(session_.get()));
    return ::PQresultStatus(row_.get()) == PGRES_SINGLE_TUPLE;
  }

  std::optional<std::string_view> cell(std::size_t column, bool as_bytes) override {
    const auto field = static_cast<int>(column);
    if (::PQgetisnull(row_.get(), 0, field) != 0) return std::nullopt;
    const char* text = ::PQgetvalue(row_.get(), 0, field);
    auto size = static_cast<std::size_t>(::PQgetlength(row_.get(), 0, field));
    if (!as_bytes) return std::string_view{text, size};
    // NOLINTBEGIN(cppcoreguidelines-pro-type-reinterpret-cast): libpq has bytes as unsigned char.
    bytes_.reset(
        reinterpret_cast<char*>(::PQunescapeBytea(reinterpret_cast<const unsigned char*>(text), &size)));
    // NOLINTEND(cppcoreguidelines-pro-type-reinterpret-cast)
    if (!bytes_) throw std::bad_alloc{};
    return std::string_view{bytes_.get(), size};
  }

  [[nodiscard]] std::size_t column_count() const override {
    return static_cast<std::size_t>(::PQnfields(row_.get()));
  }

 private:
  const PostgresSession& session_;
  PostgresSession::Result row_{nullptr, ::PQclear};
  std::unique_ptr<char, void (*)(void*)> bytes_{nullptr, ::PQfreemem};
};

}  // namespace

void read_postgres_row_by_row(DuckDb& duckdb, const PostgresSession& session, const std::string& select,
                              const std::vector<std::string>& types, const ReadRequest& request,
                              const RowsConsumer& consume) {
  std::vector<ColumnMapping> columns = request.columns;
  std::vector<std::string> sent;
  std::vector<std::string> typed;
  for (std::size_t index = 0; index < types.size(); ++index) {
    ColumnMapping& column = columns[index];
    column.type = types[index];
    const std::string alias = column_alias(index);
    // DuckDB cannot parse PostgreSQL's text of an array.
    const bool is_array = column.type.ends_with("[]");
    sent.push_back(is_array ? fmt::format("to_json({}::text[])", alias) : alias);
    const std::string value = is_array ? fmt::format("{}::json::varchar[]::{}", alias, column.type)
                                       : lossless_cast_sql(alias, column.type == "BLOB" ? "BLOB" : "VARCHAR",
                                                           column.type, column.name, column.hides_values);
    typed.push_back(value + " as " + alias);
  }
  PostgresRows rows{session, fmt::format("select {} from ({}) as wide", fmt::join(sent, ", "), select)};
  read_text_rows(duckdb, {request.entity, columns}, rows, [&](const SourceRows& text) {
    consume({duckdb, fmt::format("(select {} from {})", fmt::join(typed, ", "), text.relation), types});
  });
}

}  // namespace freshet::loader
