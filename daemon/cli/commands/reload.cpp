#include "master/reload.h"

#include <fmt/core.h>

#include "cli/command.h"
#include "cli/control_session.h"
#include "cli/output/diagnostics.h"
#include "control/daemons.h"

namespace freshet::cli {
namespace {

class ReloadCommand final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"reload", "Make the config folder the active config now. A bad file changes nothing",
            "  freshet reload                                the folder of this host's daemon\n"
            "  freshet reload --config config/"};
  }

  void declare(Flags& flags) override {
    flags.option("--reason", "TEXT", reason_, "For `freshet history`. Default: the commit's subject");
    flags.flag("--switch-environment", switch_environment_,
               "Give the control database the environment of --environment, or none if that is not given");
  }

  ExitCode run(const HostSettings& host) override {
    ControlSession session{host.address_as_service_user()};
    const auto daemons_path = last_daemon_config_path(session.database());
    // Not ./config: publishing whichever folder the shell happens to be in is too easy a mistake.
    if (host.config.empty() && !daemons_path)
      throw std::invalid_argument{"no daemon has run on this host, so give --config"};
    const fs::path path = require_existing_path(host.config_path(daemons_path));

    const ConfigFiles files = read_config_files(
        path, switch_environment_ ? host.environment : session.environment(host.environment));
    const ReloadResult reloaded = check_and_activate_config(
        session.database(), std::move(session.cache()), path, files,
        switch_environment_ ? ReloadCause::switch_of_environment : ReloadCause::requested,
        validate_reason(reason_));
    print_diagnostics(stderr, files, reloaded.diagnostics);
    fmt::print("{}\n", reloaded.summary);
    return has_errors(reloaded.diagnostics) ? ExitCode::failure : ExitCode::ok;
  }

 private:
  std::string reason_;
  bool switch_environment_ = false;
};

}  // namespace

CommandPtr reload_command() { return std::make_unique<ReloadCommand>(); }

}  // namespace freshet::cli
