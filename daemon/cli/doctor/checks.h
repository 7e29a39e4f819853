// What `freshet doctor` looks at. It changes nothing.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "cli/host_settings.h"
#include "config/model/config.h"

namespace freshet::cli {

struct DoctorFinding {
  enum class Status { ok, warning, failed };

  std::string check;
  Status status = Status::ok;
  std::string detail;
  std::string remedy;  // Empty only if the check passed.
};

using DoctorFindings = std::vector<DoctorFinding>;

inline bool has_check_passed(const DoctorFindings& findings, const std::string& check) {
  return std::ranges::any_of(findings, [&check](const DoctorFinding& found) {
    return found.check == check && found.status == DoctorFinding::Status::ok;
  });
}

// The database, its schema, the clocks, and what the daemons last said of themselves.
void check_database(const DatabaseAddress& address, DoctorFindings& findings);

// The free space on the disk of a folder.
DoctorFinding check_disk(const fs::path& folder, const std::string& remedy);

// The time zone data, and the permissions of the state folder.
void check_host(const DatabaseAddress& address, DoctorFindings& findings);

// Call it before dropping root's privileges, because only root can see the credentials.
void check_secret_files(const HostSettings& host, DoctorFindings& findings);

// The config folder, and whether each enabled load could start: its secrets, its folder and its program.
// It then calls `check_sources` if `connect_to_sources`, and otherwise `check_recent_source_failures`.
void check_loads(const HostSettings& host, const DatabaseAddress& address, bool connect_to_sources,
                 DoctorFindings& findings);

// A variable of freshet's environment that the load's command or script mentions, and does not get.
std::optional<DoctorFinding> check_unpassed_env_variables(const Load& load, const fs::path& folder,
                                                          const Environment& environment);

// Logs in once to each distinct source of the loads and their outputs. Reports why that fails, or else what
// the loader would refuse or warn about in the tables.
void check_sources(const std::vector<const Load*>& loads, const DatabaseAddress& address,
                   const fs::path& folder, DoctorFindings& findings);

// The loads whose last run failed because of their source, by cause. It connects to no source.
void check_recent_source_failures(const DatabaseAddress& address, const Config& config,
                                  DoctorFindings& findings);

}  // namespace freshet::cli
