#include "loader/ducklake/visible_tables.h"

#include "lake/writer_role.h"
#include "text/strings.h"

namespace freshet::loader {

bool VisibleTables::add(const std::string& schema, const std::string& table) {
  return names_.emplace(lower_case(schema), lower_case(table)).second;
}

bool VisibleTables::store(Database& database) const {
  // The first call builds indexes, on a catalog that may be large already.
  const Database::ExtraTimeout for_indexes{database, 5min};
  if (!database.query("select freshet.prepare_catalog_views() as ready").at(0).get<bool>("ready"))
    return false;
  SqlArray schemas;
  SqlArray tables;
  for (const auto& [schema, table] : names_) {
    schemas.add(schema);
    tables.add(table);
  }
  database.query(R"(
      update freshet.locks set visible_schemas = $2::text[], visible_tables = $3::text[] where run_id = $1
      returning set_config('synchronous_commit', 'off', true))",
                 run_, schemas, tables);
  return true;
}

std::string VisibleTables::application_name() const { return application_name_of_run(run_); }

}  // namespace freshet::loader
