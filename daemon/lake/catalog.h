// Reads DuckLake's catalog with plain SQL, which is faster than asking DuckDB and works without it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "database/database.h"

namespace freshet {

struct CatalogTable {
  std::string schema;
  std::string name;
  fs::path folder;  // Relative to the data path.
  std::int64_t rows = 0;
  std::int64_t bytes = 0;
  bool partitioned = false;
  std::string comment;
  std::optional<LoadName> load;       // Nothing for a table that freshet did not create.
  std::optional<Instant> as_of;       // When the last run that landed it started.
  std::optional<Instant> data_as_of;  // Nothing if it is unknown.
  std::optional<Instant> newest_record;

  [[nodiscard]] std::string full_name() const { return schema + "." + name; }
};

// The current tables. With a `name`, only the table with that schema and name, ignoring letter case.
std::vector<CatalogTable> list_tables(Database& database, const std::string& schema = "",
                                      const std::string& name = "");

// All current tables. Those that a dbt load has built have that load and their ages too.
std::vector<CatalogTable> list_tables_with_dbt_models(Database& database);

// By the column's name in lower case. With a `snapshot`, as they were then.
std::map<std::string, std::string> read_column_comments(Database& database, const CatalogTable& table,
                                                        std::optional<std::int64_t> snapshot = std::nullopt);

struct CatalogColumn {
  std::string name;
  std::string type;  // As DuckLake spells it: int64, timestamptz.
};
std::vector<CatalogColumn> list_columns(Database& database, const CatalogTable& table);

// The comments of all columns, by the full name of their table.
std::multimap<std::string, std::string> list_column_comments(Database& database);

// The names of all columns, by the full name of their table.
std::map<std::string, std::vector<std::string>> list_column_names(Database& database);

// Why a table did not land in the last run of its load, by the table's full name in lower case.
std::map<std::string, std::string> list_last_landing_failures(Database& database);

bool has_schema(Database& database, const std::string& schema);

struct CatalogFile {
  std::string table;
  fs::path path;  // Relative to the data path, or absolute.
  std::int64_t bytes = 0;
};

// The files of every snapshot that the lake still has.
std::vector<CatalogFile> list_lake_data_files(Database& database);

inline constexpr const char* reader_role = "freshet_reader";

// Lets the reader role read the catalog, and creates the role if needed. Returns false if the role is missing
// and this user may not create it.
bool grant_reader_role(Database& database);

}  // namespace freshet
