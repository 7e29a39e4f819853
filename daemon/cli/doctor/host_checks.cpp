#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "cli/doctor/checks.h"
#include "config/compile.h"
#include "supervisor/make_job.h"
#include "supervisor/prepare_command.h"
#include "text/messages.h"

namespace freshet::cli {
namespace {

using enum DoctorFinding::Status;

constexpr std::uintmax_t low_disk_bytes = std::uintmax_t{256} << 20U;

// Governments move their clocks every year, some at a few weeks' notice.
DoctorFinding check_time_zones() {
  const std::size_t zones = Zone::names().size();
  if (zones == 0) return {"time zones", failed, "this host has no time zone data", "apt install tzdata"};
  std::string heading;  // "# version 2026b"
  std::getline(
      std::ifstream{fs::path{environment_variable("TZDIR").value_or("/usr/share/zoneinfo")} / "tzdata.zi"},
      heading);
  const std::string version = heading.substr(heading.rfind(' ') + 1);
  const std::string detail = fmt::format("{}, of release {}", count_with_noun(zones, "zone"), version);
  if (version >= std::to_string(Zone{}.local(host_now()).year() - 1)) return {"time zones", ok, detail};
  return {"time zones", warning, detail + ", which is over a year old",
          "apt install --only-upgrade tzdata, and restart freshet"};
}

std::optional<fs::path> first_unwritable(const fs::path& state_dir) {
  std::error_code unreadable;
  std::vector<fs::path> folders{state_dir, state_dir / "running", state_dir / "logs"};
  for (const auto& entry : fs::directory_iterator{state_dir / "logs", unreadable})
    folders.push_back(entry.path());
  for (const fs::path& folder : folders) {
    if (::access(folder.c_str(), W_OK | X_OK) != 0 && errno != ENOENT) return folder;
  }
  return std::nullopt;
}

fs::path nearest_existing(fs::path path) {
  for (std::error_code unreadable; !fs::exists(path, unreadable);) path = path.parent_path();
  return path;
}

DoctorFinding check_state_folder(const fs::path& state_dir) {
  const auto user = find_account(::geteuid());
  const std::string name = user ? user->name : std::to_string(::geteuid());
  const auto closed = first_unwritable(nearest_existing(state_dir));
  if (!closed) return {"permissions", ok, fmt::format("{} can write to {}", name, state_dir.string())};
  return {"permissions", failed, fmt::format("{} cannot write to {}", name, closed->string()),
          fmt::format("make {} a folder that {} owns, with all that is in it", state_dir.string(), name)};
}

DoctorFinding check_folder(const ConfigFiles& files, const CompiledConfig& compiled) {
  const auto error = std::ranges::find(compiled.diagnostics, Severity::error, &Diagnostic::severity);
  if (error == compiled.diagnostics.end()) {
    return {"config", ok,
            fmt::format("{} is valid, with {}", files.folder.string(),
                        count_with_noun(compiled.config->loads.size(), "load"))};
  }
  return {"config", failed, (files.folder / "").string() + diagnostic_headline(*error),
          error->suggestion + "; `freshet validate` shows every problem"};
}

std::optional<DoctorFinding> check_load(const Load& load, const fs::path& folder,
                                        const Environment& environment) {
  if (load.disabled || !load.work) return std::nullopt;
  Job job = make_job(load, {}, folder);
  const std::string name = load.name.text();
  if (load.runs_in_a_pod()) {
    if (environment.contains("KUBECONFIG") || environment.contains("KUBERNETES_SERVICE_HOST"))
      return std::nullopt;
    return DoctorFinding{"loads", failed, name + " runs on Kubernetes, and KUBECONFIG is not set",
                         "set it in /etc/freshet/environment, and restart freshet"};
  }
  if (const HttpLoad* http = load.http())
    job.task = freshet::Command{{sibling_program_path("freshet-remote")}, http->call->secrets};
  try {
    resolve_secrets(job, environment);
  } catch (const std::runtime_error& error) {
    return DoctorFinding{
        "secrets", failed, name + ": " + error.what(),
        "set a variable in /etc/freshet/environment and restart freshet; let the service's user read a file"};
  }
  const auto prepared = prepare_command(job, environment);
  if (const auto* failure = std::get_if<Outcome>(&prepared))
    return DoctorFinding{"loads", failed, name + ": " + failure->reason,
                         "install it, or fix " + name + ".yml"};
  const fs::path& program = std::get<PreparedCommand>(prepared).process.program;
  if (::access(program.c_str(), X_OK) == 0) return std::nullopt;
  return DoctorFinding{"loads", failed, fmt::format("{}: {} is not executable", name, program.string()),
                       "chmod +x it, and commit that"};
}

}  // namespace

DoctorFinding check_disk(const fs::path& folder, const std::string& remedy) {
  const std::uintmax_t room = fs::space(nearest_existing(folder)).available;
  const std::string detail = fmt::format("{} MiB free for {}", room >> 20U, folder.string());
  if (room >= low_disk_bytes) return {"disk", ok, detail};
  return {"disk", room >> 20U == 0 ? failed : warning, detail, remedy};
}

void check_host(const DatabaseAddress& address, DoctorFindings& findings) {
  findings.push_back(check_time_zones());
  findings.push_back(check_state_folder(address.state_dir));
  findings.push_back(check_disk(address.state_dir, "free some; a lower retention.logs_days keeps it free"));
}

void check_secret_files(const HostSettings& host, DoctorFindings& findings) {
  const fs::path& environment = host.environment_file.path;
  if (host.environment_file.has_export)
    findings.push_back({"settings", failed,
                        environment.string() + " has a line that starts with export, which sets nothing",
                        "write NAME=value"});
  for (const fs::path& path :
       {environment, environment.parent_path() / "credentials", fs::path{host.password_file}}) {
    std::error_code absent;
    const fs::file_status status = fs::status(path, absent);
    const bool open =
        (status.permissions() & (fs::perms::others_read | fs::perms::others_exec)) != fs::perms::none;
    if (open && (fs::is_regular_file(status) || fs::is_directory(status)))
      findings.push_back({"permissions", warning, path.string() + " is for secrets, and anyone can read it",
                          "chmod o= " + path.string()});
  }
}

void check_loads(const HostSettings& host, const DatabaseAddress& address, bool connect_to_sources,
                 DoctorFindings& findings) {
  if (host.config.empty() && !fs::is_directory("config")) {
    findings.push_back(
        {"config", warning, "no config folder is named, so no load was checked", "give --config"});
    return;
  }
  const ConfigFiles files = read_config_files(host.config_path(), host.environment);
  const CompiledConfig compiled = compile_config(files, host_now());
  findings.push_back(check_folder(files, compiled));
  if (!compiled.config) return;

  std::vector<const Load*> startable;
  bool can_all_start = true;
  const Environment environment = current_environment();
  for (const auto& [name, load] : compiled.config->loads) {
    if (auto finding = check_load(load, files.folder, environment)) {
      findings.push_back(std::move(*finding));
      can_all_start = false;
    } else if (!load.disabled) {
      startable.push_back(&load);
      if (load.runs_in_a_pod()) continue;
      if (auto variables = check_unpassed_env_variables(load, files.folder, environment))
        findings.push_back(std::move(*variables));
    }
  }
  if (can_all_start)
    findings.push_back({"secrets", ok, "every enabled load has its secrets and its program"});
  // What a source says now counts for more than what it said to the last run.
  if (connect_to_sources) return check_sources(startable, address, files.folder, findings);
  check_recent_source_failures(address, *compiled.config, findings);
}

}  // namespace freshet::cli
