#include <spdlog/spdlog.h>

#include "cli/command.h"
#include "cli/server_flags.h"
#include "config/compile.h"
#include "database/private_postgres.h"
#include "master/loop.h"
#include "master/reload.h"
#include "web/page_token.h"

namespace freshet::cli {
namespace {

void start_private_postgres(const DatabaseAddress& address, const fs::path& config,
                            const std::string& environment) {
  const PrivatePostgres postgres{address};
  if (postgres.belongs_to_a_service()) return;
  // Without a database there is no last good config, so an invalid folder is fatal. Check before creating
  // anything.
  if (!postgres.exists()) {
    const ConfigFiles files = read_config_files(require_existing_path(config), environment);
    if (const CompiledConfig compiled = compile_config(files, host_now()); !compiled.config) {
      log_diagnostics(files.folder, compiled.diagnostics);
      throw NoValidConfig{};
    }
  }
  postgres.start();
}

// The state folder itself stays as it is: the private Postgres may run as another user.
void close_state_to_other_users(const fs::path& state_dir) {
  try {
    for (const char* name : {"lake", "logs", "running", "spill", "sync"}) {
      if (fs::exists(state_dir / name)) make_private_folder(state_dir / name);
    }
    ensure_page_token(state_dir);
  } catch (const std::runtime_error& error) {
    // Loads must start even on a full disk.
    spdlog::warn("the page stays closed until `freshet page` can make its token: {}", error.what());
  }
}

class DaemonCommand final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {
        "daemon",
        "Start loads on time, and serve the page and /metrics. SIGHUP reloads; SIGTERM leaves loads running",
        "  freshet daemon --config config/\n"
        "  FRESHET_DATABASE=postgresql://freshet@db.internal/freshet freshet daemon --config "
        "/etc/freshet/config"};
  }

  void declare(Flags& flags) override {
    server_flags_.declare(flags);
    flags.setting("--trigger-token-file", "FRESHET_TRIGGER_TOKEN_FILE", "FILE", trigger_token_file_,
                  "Holds the token for POST /api/v1/loads/LOAD/trigger. Default: that route is off");
  }

  [[nodiscard]] bool is_service() const override { return true; }

  ExitCode run(const HostSettings& host) override {
    const OpenLineageReceiver receiver =
        make_openlineage_receiver(host.openlineage_url, host.openlineage_namespace);
    MasterLoop loop;
    std::optional<Monitor> monitor;  // The server's thread uses it, so it must outlive the server.
    WebServer server = server_flags_.bind_web_server(trigger_token());
    const DatabaseAddress address = host.address_as_service_user();
    const fs::path config = host.config_path();
    if (address.is_private()) start_private_postgres(address, config, host.environment);
    fs::create_directories(address.state_dir);
    close_state_to_other_users(address.state_dir);

    monitor.emplace(address, Monitor::Mode::beside_master);
    server.serve(*monitor, address, [&loop] { return loop.making_progress(); });
    spdlog::info("listening on {}; config in {}; state in {}", server.url(), config.string(),
                 address.state_dir.string());
    Master master{{address, config, host.environment, [&monitor] { monitor->wake(); }, receiver}};
    loop.run(master, [&] { return loop.making_progress() && monitor->making_progress(); });
    return ExitCode::ok;
  }

 private:
  // Empty if the route is off.
  [[nodiscard]] std::string trigger_token() const {
    if (trigger_token_file_.empty()) return "";
    std::string token{trim(read_credential(trigger_token_file_, "trigger token"))};
    if (token == server_flags_.token())
      throw std::invalid_argument{
          "--trigger-token-file has the same token as the page; give it one of its own"};
    return token;
  }

  ServerFlags server_flags_;
  std::string trigger_token_file_;
};

}  // namespace

CommandPtr daemon_command() { return std::make_unique<DaemonCommand>(); }

}  // namespace freshet::cli
