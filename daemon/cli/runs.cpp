#include "control/runs.h"

#include <fmt/core.h>

#include "cli/command.h"
#include "cli/control_session.h"
#include "cli/json_list.h"
#include "cli/table.h"

namespace freshet::cli {
namespace {

void print_json(const std::vector<Run>& runs) {
  JsonList list;
  for (const Run& run : runs) {
    list.add({{"id", number_of(run.id)},
              {"load", run.load.text()},
              {"slot", json_instant(run.slot)},
              {"attempt", run.attempt},
              {"status", to_string(run.status)},
              {"started_at", json_instant(run.started_at)},
              {"finished_at", json_instant(run.finished_at)},
              {"exit_code", run.exit_code ? JsonValue{*run.exit_code} : JsonValue{}},
              {"origin", to_string(run.origin)},
              {"host", run.host.empty() ? JsonValue{} : JsonValue{run.host}},
              {"reason", run.reason}});
  }
  list.finish();
}

void print_table(const std::vector<Run>& runs, const Zone& zone, Instant now) {
  Table table{{"RUN", "LOAD", "BY", "SLOT", "TRY", "STATUS", "STARTED", "TOOK",
               fmt::format("REASON (times in {})", zone.name())}};
  for (const Run& run : runs) {
    table.add({to_string(run.id), run.load.text(), to_string(run.origin), zone.format(run.slot),
               std::to_string(run.attempt), to_string(run.status), cell(zone, run.started_at),
               run.started_at ? format_duration(run.finished_at.value_or(now) - *run.started_at) : "-",
               run.reason});
  }
  table.print();
}

class Runs final : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"runs", "List runs and missed slots, newest first",
            "  freshet runs\n"
            "  freshet runs Sales_Salesforce --limit 5 --json"};
  }

  void declare(Flags& flags) override {
    flags.optional_argument("LOAD", load_, "Only this load");
    flags.count("-n,--limit", limit_, 100'000, "At most this many. Default: 50, or 10000 with --json");
    flags.json(json_);
  }

  Exit run(const HostSettings& host) override {
    ControlSession session{host.address()};
    RunFilter filter{.limit = json_ ? 10'000 : 50};
    if (limit_ > 0) filter.limit = static_cast<int>(limit_);
    if (!load_.empty()) filter.load = session.known_load(load_);
    const std::vector<Run> runs = list_runs(session.database(), filter);
    json_ ? print_json(runs) : print_table(runs, session.zone(), session.mirror().now());
    return Exit::ok;
  }

 private:
  std::string load_;
  std::int64_t limit_ = 0;
  bool json_ = false;
};

}  // namespace

CommandPtr runs_command() { return std::make_unique<Runs>(); }

}  // namespace freshet::cli
