#include "loader/sources/sql/postgres_rows.h"

#include <fmt/format.h>

#include "loader/duckdb/column_aliases.h"
#include "loader/sources/sql/postgres_text.h"
#include "loader/sources/text_rows.h"

namespace freshet::loader {
namespace {

class PostgresRows final : public RowStream {
 public:
  PostgresRows(const PostgresSession& session, const std::string& select,
               const std::vector<ColumnMapping>& columns)
      : session_{session}, columns_{columns} {
    // Unlike PQsendQuery, this refuses a second statement.
    if (::PQsendQueryParams(session.get(), select.c_str(), 0, nullptr, nullptr, nullptr, nullptr, 0) == 0)
      throw std::runtime_error{::PQerrorMessage(session.get())};
    ::PQsetSingleRowMode(session.get());
  }

  bool next() override {
    row_ = session_.check(::PQgetResult(session_.get()));
    return ::PQresultStatus(row_.get()) == PGRES_SINGLE_TUPLE;
  }

  std::optional<std::string_view> cell(std::size_t column, bool /*as_bytes*/) override {
    const auto field = static_cast<int>(column);
    if (::PQgetisnull(row_.get(), 0, field) != 0) return std::nullopt;
    const std::string_view text{::PQgetvalue(row_.get(), 0, field),
                                static_cast<std::size_t>(::PQgetlength(row_.get(), 0, field))};
    return to_duckdb_text(text, columns_[column], rewritten_);
  }

  [[nodiscard]] std::size_t column_count() const override {
    return static_cast<std::size_t>(::PQnfields(row_.get()));
  }

 private:
  const PostgresSession& session_;
  const std::vector<ColumnMapping>& columns_;
  PostgresSession::Result row_{nullptr, ::PQclear};
  std::string rewritten_;
};

}  // namespace

void read_postgres_row_by_row(DuckDb& duckdb, const PostgresSession& session, const std::string& select,
                              const std::vector<std::string>& types, const ReadRequest& request,
                              const RowsConsumer& consume) {
  std::vector<ColumnMapping> columns = request.columns;
  std::vector<ColumnMapping> as_text = request.columns;
  std::vector<std::string> typed;
  for (std::size_t index = 0; index < types.size(); ++index) {
    columns[index].type = columns[index].source.type = types[index];
    as_text[index].type = "VARCHAR";
    const std::string alias = column_alias(index);
    typed.push_back(cast_postgres_text_sql(column_alias(index, "text"), columns[index]) + " as " + alias);
  }
  PostgresRows rows{session, select, columns};
  read_text_rows(duckdb, {request.entity, as_text}, rows, [&](const SourceRows& text) {
    consume(
        {duckdb, fmt::format("(select {} from {} as text)", fmt::join(typed, ", "), text.relation), types});
  });
}

}  // namespace freshet::loader
