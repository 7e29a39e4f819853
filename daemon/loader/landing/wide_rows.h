// Landing rows that are too wide for DuckDB's usual way of working.
//
// DuckDB holds 2,048 rows at a time, whatever their size: in a scan of PostgreSQL, in a temporary table, and
// in a join. At 256 kB a row, that is all of its memory. So such rows are read in small chunks, are kept only
// in Parquet files, and are compared by their digests. That is slower, so it is the second try.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "loader/duckdb/column_aliases.h"
#include "loader/duckdb/connection.h"
#include "loader/landing/pending_landing.h"

namespace freshet::loader {

// Calls `prepare`, and once more with `DuckDb::expect_wide_rows` if its rows turn out to be wide. `subject`
// is for the log.
void prepare_again_if_rows_are_wide(DuckDb& duckdb, const std::string& subject,
                                    const std::function<std::span<const PendingLanding>()>& prepare);

// A SELECT list of the columns, for comparing rows. In wide rows, each value is replaced by its digest,
// except in the columns `kept`.
std::string comparable_columns_sql(const DuckDb& duckdb, const ColumnIndexes& indexes,
                                   const ColumnIndexes& kept = {});

}  // namespace freshet::loader
