#include <spdlog/spdlog.h>

#include "cli/load_command.h"
#include "monitor/observation.h"

namespace freshet::cli {
namespace {

class Trigger final : public LoadCommand {
 public:
  [[nodiscard]] Help help() const override {
    return {"trigger", "Queue a run for the daemon, with the usual locks, pools and retries",
            "  freshet trigger Sales_Salesforce --reason \"the source is back\""};
  }

 private:
  Exit act(ControlSession& session, const Action& action) override {
    const std::string& name = action.load.text();
    const Load& load = session.contract().at(action.load);
    if (load.disabled)
      throw std::runtime_error{
          fmt::format("{} is disabled in {}: {}", name, load.disabled->by, load.disabled->reason)};
    trigger_load(session.database(), action);
    fmt::print("{0} is queued; `freshet runs {0}` shows how it goes\n", name);

    const Mirror& mirror = session.mirror();
    if (mirror.states().at(action.load).paused(mirror.now()))
      spdlog::warn("it is paused, and waits for `freshet resume {}`", name);
    if (const std::string why = why_not_dispatching(mirror.overview()); !why.empty())
      spdlog::warn("it will wait: {}", why);
    return Exit::ok;
  }
};

}  // namespace

CommandPtr trigger_command() { return std::make_unique<Trigger>(); }

}  // namespace freshet::cli
