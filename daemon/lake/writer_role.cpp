#include "lake/writer_role.h"

#include "control/transaction.h"

namespace freshet {

bool grant_writer_role(Database& database) {
  const auto read_state = [&database] {
    return database
        .query(R"(
        select role is not null as is_there,
               (select rolsuper or rolcreaterole from pg_roles where rolname = current_user) as may_create,
               coalesce(has_table_privilege(role::oid, 'ducklake.ducklake_snapshot', 'insert'), false)
                   and exists (select from pg_trigger where tgfoid = 'freshet.check_commit_of_writer'::regproc
                                                        and tgenabled in ('O', 'A')) as has_rights
        from (select (select oid from pg_roles where rolname = 'freshet_writer') as role) as writer)")
        .at(0);
  };
  if (read_state().get<bool>("has_rights")) return true;

  // Two grants at once would fail. The key is "writ" in ASCII.
  Transaction transaction{database};
  const Database::ExtraTimeout for_commits_in_progress{database, 1min};
  database.query("select pg_advisory_xact_lock(x'77726974'::bigint)");
  if (const Row state = read_state(); !state.get<bool>("is_there")) {
    if (!state.get<bool>("may_create")) return false;
    database.query("create role freshet_writer login");
  }
  database.query("select freshet.grant_writer_role()");
  transaction.commit();
  return true;
}

void record_run_writes_to_lake(Database& database, RunIdAndToken run) {
  database.query("update freshet.locks set writes_to_lake = true where run_id = $1", run.id);
}

bool is_any_run_writing_to_lake(Database& database) {
  return !database.query("select from freshet.locks where writes_to_lake limit 1").empty();
}

std::string application_name_of_run(RunId run) { return "freshet run " + to_string(run); }

}  // namespace freshet
