// The role with which dbt and users' own commands write to the lake. migrations/0015 has its rules.
#pragma once

#include <string>

#include "control/locks.h"
#include "database/database.h"

namespace freshet {

inline constexpr const char* writer_role = "freshet_writer";
inline constexpr const char* writer_password_variable = "FRESHET_WRITER_PASSWORD";

// Creates the role if needed, and gives it its rights unless it has them. The lake must exist. Returns false
// if the role is missing and this user may not create it.
bool grant_writer_role(Database& database);

// Tells maintenance that the run may read and write any table from now on.
void record_run_writes_to_lake(Database& database, RunIdAndToken run);
bool is_any_run_writing_to_lake(Database& database);

// A session of the role with this application_name can commit only while the run holds its lock.
std::string application_name_of_run(RunId run);

}  // namespace freshet
