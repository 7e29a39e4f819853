// Reads a PostgreSQL query one row at a time, for rows that are too wide for DuckDB's scanner.
#pragma once

#include <string>
#include <vector>

#include "loader/sources/source.h"
#include "loader/sources/sql/postgres_session.h"

namespace freshet::loader {

// Does the work of `Source::read`. The columns of `select` are c0, c1, and so on, and DuckDB gets them as
// `types`. The session must be in a transaction that has `postgres_text_settings`.
void read_postgres_row_by_row(DuckDb& duckdb, const PostgresSession& session, const std::string& select,
                              const std::vector<std::string>& types, const ReadRequest& request,
                              const RowsConsumer& consume);

}  // namespace freshet::loader
