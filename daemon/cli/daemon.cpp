#include <spdlog/spdlog.h>

#include "cli/command.h"
#include "cli/diagnostics_output.h"
#include "control/private_postgres.h"
#include "master/loop.h"
#include "web/server.h"

namespace freshet::cli {
namespace {

class Daemon final : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"daemon", "Start loads on time, and serve /metrics. SIGHUP reloads; SIGTERM leaves loads running",
            "  freshet daemon --config config/\n"
            "  FRESHET_DATABASE=postgresql://freshet@db.internal/freshet freshet daemon --config "
            "/etc/freshet/config"};
  }

  void declare(Flags& flags) override {
    flags.option("--listen", "HOST:PORT", listen_,
                 "For /metrics, /healthz and /readyz. Default: 127.0.0.1:9477 (Env:FRESHET_LISTEN)");
  }

  Exit run(const HostSettings& host) override {
    spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %-7l %v", spdlog::pattern_time_type::utc);
    const DatabaseAddress address = host.address();
    const fs::path config = host.config_path();
    Loop loop;
    std::optional<Monitor> monitor;  // The server's threads use it, so it must outlive the server.
    WebServer server{listen_};

    if (address.is_private()) {
      const PrivatePostgres postgres{address};
      // With no database there is no last good config, so a bad folder is the end: leave nothing behind.
      if (!postgres.exists()) compile_or_refuse(read_sources(existing_path(config)));
      postgres.start();
    }
    fs::create_directories(address.state_dir);

    monitor.emplace(address);
    server.serve(*monitor, [&loop] { return loop.making_progress(); });
    spdlog::info("listening on {}; config in {}; state in {}", server.url(), config.string(),
                 address.state_dir.string());
    Master master{{address, config, [&monitor] { monitor->hurry(); }}};
    loop.run(master);
    return Exit::ok;
  }

 private:
  std::string listen_ = environment_variable("FRESHET_LISTEN").value_or("127.0.0.1:9477");
};

}  // namespace

CommandPtr daemon_command() { return std::make_unique<Daemon>(); }

}  // namespace freshet::cli
