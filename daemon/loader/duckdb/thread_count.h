// Chooses how many threads DuckDB uses from now on.
//
// A small table takes dozens of tiny queries, most of them DuckLake's. Handing those to other threads costs
// more than running them. So each entity starts with one thread, and gets the others when it meets many rows.
#pragma once

#include <cstdint>
#include <string>

#include "loader/duckdb/connection.h"

namespace freshet::loader {

inline void use_one_thread(DuckDb& duckdb) { duckdb.execute("set threads = 1"); }

inline void use_all_threads(DuckDb& duckdb) {
  duckdb.execute("set threads = " + std::to_string(duckdb.threads()));
}

inline void use_all_threads_for_many_rows(DuckDb& duckdb, std::int64_t rows) {
  // DuckDB divides its work by row groups, which have 122,880 rows.
  if (rows > 50'000) use_all_threads(duckdb);
}

}  // namespace freshet::loader
