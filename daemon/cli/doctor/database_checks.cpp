#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>

#include "cli/doctor/checks.h"
#include "control/schema.h"
#include "control/state_cache.h"
#include "database/private_postgres.h"
#include "lake/disk_space.h"
#include "lake/location.h"
#include "master/clock_skew_guard.h"
#include "monitor/observation.h"

namespace freshet::cli {
namespace {

using enum DoctorFinding::Status;

std::string remedy_for(const DatabaseAddress& address, const std::string& error) {
  if (const PrivatePostgres postgres{address}; address.is_private()) {
    if (::access(address.private_folder().c_str(), X_OK) != 0 && errno == EACCES)
      return "run this with sudo, or as the service's user";
    return postgres.how_to_start() + "; if the daemon uses another, give its --database or --state-dir";
  }
  // libpq gives no code for a connection that failed, so this has to read the text.
  if (error.find("password") != std::string::npos)
    return "put the right password in /etc/freshet/credentials/database-password or --password-file, with no "
           "space after it, and restart";
  return "check FRESHET_DATABASE, that the server is up, and that its pg_hba.conf lets this host in";
}

DoctorFinding check_clock(const SchedulerStateCache& cache) {
  const std::string held = ClockSkewGuard{}.check(cache.now(), cache.clock_skew(), BootClock::now());
  if (!held.empty())
    return {"clock", failed, held, "run `timedatectl set-ntp true` here and on the database's host"};
  return {"clock", ok, fmt::format("{:+.3f} s from the database's", to_seconds(cache.clock_skew()))};
}

DoctorFinding check_daemon(const SchedulerOverview& overview) {
  const std::string why = why_no_daemon_starts_loads(overview);
  if (why.empty()) return {"daemon", ok, "one is starting loads"};
  if (overview.all_hosts_drained)
    return {"daemon", warning, why, "end the drain once the maintenance is over"};
  // A host is worth checking before its daemon is started.
  return {
      "daemon", overview.held.empty() ? warning : failed, why,
      "`systemctl restart freshet`, or start `freshet daemon`; `journalctl -u freshet` shows why it stopped"};
}

void check_active_config(const SchedulerOverview& overview, DoctorFindings& findings) {
  if (const std::string& problems = overview.config_problems; !problems.empty()) {
    findings.push_back({"reload", failed,
                        "the last one was refused: " + problems.substr(0, problems.find('\n')),
                        "fix what `freshet validate` shows, then run `freshet reload`"});
  }
  if (const auto& sync = overview.sync; sync && !sync->problem.empty()) {
    findings.push_back({"sync", failed, fmt::format("{} is behind Git: {}", sync->host, sync->problem),
                        "fix that, then run `freshet sync` on that host"});
  }
}

// docs/operating.md lists who holds connections.
DoctorFinding check_connections(Database& database, const Config& config) {
  constexpr std::int64_t of_daemon_and_monitor = 5;
  constexpr std::int64_t of_a_lake_run = 3;
  const auto lake_loads = std::ranges::count_if(config.loads, [](const auto& entry) {
    return !entry.second.disabled && (entry.second.uses_the_lake() || entry.second.writes_to_lake);
  });
  const std::int64_t needed =
      of_daemon_and_monitor + of_a_lake_run * std::min<std::int64_t>(lake_loads, config.max_concurrent);
  const auto allowed = database
                           .query(R"(
      select least(current_setting('max_connections')::integer - current_setting('superuser_reserved_connections')::integer,
                   (select nullif(rolconnlimit, -1) from pg_roles where rolname = current_user and not rolsuper)) as allowed)")
                           .at(0)
                           .get<std::int64_t>("allowed");
  const std::string detail =
      fmt::format("with max_concurrent {}, freshet may need {}, and the database allows {}",
                  config.max_concurrent, needed, allowed);
  if (needed <= allowed) return {"connections", ok, detail};
  return {"connections", warning, detail,
          "raise max_connections, lower max_concurrent, or put the lake loads in a pool"};
}

void check_schema(Database& database, const DatabaseAddress& address, DoctorFindings& findings) {
  require_current_schema(database);
  findings.push_back({"schema", ok, fmt::format("version {}", migrations().size())});
  if (!may_write_schema(database)) {
    findings.push_back({"permissions", warning,
                        "this role or server can only read, which suits a monitor but no daemon",
                        "for a daemon, connect to the primary as the role that owns the schema freshet"});
  }
  SchedulerStateCache cache;
  cache.refresh(database);
  findings.push_back(check_clock(cache));
  findings.push_back(check_daemon(cache.overview()));
  check_active_config(cache.overview(), findings);
  if (cache.config()) findings.push_back(check_connections(database, *cache.config()));
  if (const auto& lake = cache.overview().lake) {
    const std::string problem = why_lake_is_unreachable(address, lake);
    findings.push_back(
        problem.empty()
            ? DoctorFinding{"lake", ok, "its files are in " + lake_data_path(address, lake).string()}
            : DoctorFinding{"lake", failed, problem, "until then, this host starts no lake load"});
    if (measure_lake_disk(address, lake))
      findings.push_back(
          check_disk(lake_data_path(address, lake),
                     "make the disk larger, or run a maintenance load with a lower keep_snapshots_days"));
  }
}

}  // namespace

void check_database(const DatabaseAddress& address, DoctorFindings& findings) {
  std::optional<Database> database;
  try {
    database.emplace(address);
    findings.push_back(
        {"database", ok, address.is_private() ? "the private Postgres answers" : "it answers"});
    check_schema(*database, address, findings);
  } catch (const SchemaMismatch& error) {
    findings.push_back(
        {"schema", failed, error.what(),
         "`freshet migrate` raises a schema; nothing lowers one, so run the newest freshet on every host"});
  } catch (const DatabaseError& error) {
    findings.push_back(
        database ? DoctorFinding{"permissions", failed, error.what(),
                                 "grant this role the schema freshet, as docs/deployment.md shows"}
                 : DoctorFinding{"database", failed, error.what(), remedy_for(address, error.what())});
  }
}

}  // namespace freshet::cli
