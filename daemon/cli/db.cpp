#include <fmt/core.h>

#include "cli/command.h"
#include "contract/spelling.h"
#include "control/private_postgres.h"

namespace freshet::cli {
namespace {

class Db final : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"db", "Stop or start the private Postgres in the state folder",
            "  freshet db stop\n"
            "  freshet db start --state-dir /srv/freshet"};
  }

  void declare(Flags& flags) override {
    flags.argument("ACTION", verb_, "stop or start. The data stays, either way");
  }

  Exit run(const HostSettings& host) override {
    if (verb_ != "stop" && verb_ != "start")
      throw std::invalid_argument{fmt::format("db takes stop or start, not {}", quote(verb_))};
    const DatabaseAddress address = host.address();
    if (!address.is_private())
      throw std::invalid_argument{
          "--database (FRESHET_DATABASE) names a server that is not freshet's to stop or start"};
    const PrivatePostgres postgres{address};
    const char* state = "is running";
    if (verb_ == "start") {
      postgres.start();
    } else {
      state = postgres.stop() ? "is stopped" : "was not running";
    }
    fmt::print("the private Postgres in {} {}\n", address.state_dir.string(), state);
    return Exit::ok;
  }

 private:
  std::string verb_;
};

}  // namespace

CommandPtr db_command() { return std::make_unique<Db>(); }

}  // namespace freshet::cli
