// The interface of a command. Each command has its own file. Only command_line.cpp includes CLI11, which
// takes longer to compile than all the commands together.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/host_settings.h"
#include "cli/output/command_info.h"

namespace CLI {
class App;
}

namespace freshet::cli {

// A command that throws std::invalid_argument exits with `usage_error`. Any other exception gives `failure`.
enum class ExitCode { ok = 0, failure = 1, usage_error = 2 };

struct CommandHelp {
  std::string name;
  std::string summary;
  std::string examples;
};

// A command's flags. The variables are filled in before the command runs.
class Flags {
 public:
  explicit Flags(CLI::App& app) : app_{app} {}

  void argument(const char* name, std::string& value, const char* help);
  void optional_argument(const char* name, std::string& value, const char* help);
  void other_arguments(const char* name, std::vector<std::string>& values, const char* help);
  void repeated_option(const char* name, const char* placeholder, std::vector<std::string>& values,
                       const char* help);
  void flag(const char* names, bool& value, const char* help);
  void option(const char* name, const char* placeholder, std::string& value, const char* help);
  // An option that a variable can give as well.
  void setting(const char* name, const char* variable, const char* placeholder, std::string& value,
               const char* help);
  void count(const char* names, std::int64_t& value, std::int64_t most, const char* help);
  // An option; or, if `name` has no dashes, an argument, which is required unless `value` has a default.
  void choice(const char* name, std::string& value, const std::vector<std::string>& choices,
              const char* help);
  void config_path(std::string& value) {
    optional_argument("PATH", value, "A config folder or a scheduler file. Default: --config");
  }
  void limit(std::int64_t& value) {
    count("-n,--limit", value, 100'000, "At most this many. Default: 50, or 10000 with --json");
  }
  void json(bool& value) { flag("--json", value, "Print JSON"); }

 private:
  CLI::App& app_;
};

// `limit` is 0 where --limit was not given.
inline int row_limit_or_default(std::int64_t limit, bool json) {
  if (limit > 0) return static_cast<int>(limit);
  return json ? 10'000 : 50;
}

class Command {
 public:
  Command() = default;
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  virtual ~Command() = default;

  [[nodiscard]] virtual CommandHelp help() const = 0;
  virtual void declare(Flags& /*flags*/) {}
  // A service's lines go to a log, and so have a time and a level.
  [[nodiscard]] virtual bool is_service() const { return false; }
  virtual ExitCode run(const HostSettings& host) = 0;
};

using CommandPtr = std::unique_ptr<Command>;

CommandPtr validate_command();
CommandPtr plan_command();
CommandPtr diff_command();
CommandPtr forecast_command();
CommandPtr stagger_command();
CommandPtr init_command();
CommandPtr schema_command();
CommandPtr export_command();
CommandPtr drift_command();
CommandPtr history_command();
CommandPtr explain_command();
CommandPtr age_command();
CommandPtr backfill_command();
CommandPtr daemon_command();
CommandPtr monitor_command();
CommandPtr page_command();
CommandPtr sync_command();
CommandPtr doctor_command();
CommandPtr lake_command();
CommandPtr migrate_command();
CommandPtr reload_command();
CommandPtr run_command();
CommandPtr try_command();
CommandPtr trigger_command();
CommandPtr mark_command();
CommandPtr cancel_command();
CommandPtr pause_command();
CommandPtr resume_command();
CommandPtr unlock_command();
CommandPtr drain_command();
CommandPtr status_command();
CommandPtr runs_command();
CommandPtr report_command();
CommandPtr logs_command();
CommandPtr db_command();
CommandPtr generate_command(const std::function<ProgramInfo()>& describe);

// Parses the arguments, and runs the command that they name.
ExitCode run_command_line(const std::vector<std::string>& arguments);

}  // namespace freshet::cli
