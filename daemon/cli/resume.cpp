#include <fmt/core.h>

#include "cli/load_command.h"

namespace freshet::cli {
namespace {

class Resume final : public LoadCommand {
 public:
  [[nodiscard]] Help help() const override {
    return {"resume", "End a pause. The slot that was waiting starts", "  freshet resume Operations_ERP"};
  }

 private:
  Exit act(ControlSession& session, const Action& action) override {
    const bool paused = session.mirror().states().at(action.load).paused(session.mirror().now());
    if (paused) resume_load(session.database(), action);
    session.record_promises();
    fmt::print("{} {}\n", action.load.text(), paused ? "is resumed" : "is not paused");
    return Exit::ok;
  }
};

}  // namespace

CommandPtr resume_command() { return std::make_unique<Resume>(); }

}  // namespace freshet::cli
