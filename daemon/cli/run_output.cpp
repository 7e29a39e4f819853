#include "cli/run_output.h"

#include <fmt/core.h>

#include "cli/table.h"

namespace freshet::cli {

JsonFields json_fields(const Assessment& load) {
  return {{"load", load.load.text()},
          {"freshness", to_string(load.freshness)},
          {"last_success", json_instant(load.last_success)},
          {"deadline", json_instant(load.deadline)},
          {"next_slot", json_instant(load.next_slot)},
          {"running", load.running},
          {"reason", load.reason}};
}

void add_runs(JsonList& list, const std::vector<Run>& runs) {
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
              {"host", json_text(run.host)},
              {"reason", run.reason},
              {"config_hash", json_text(run.config_hash)},
              {"config_commit", json_text(run.config_commit)}});
  }
}

void print_runs(const std::vector<Run>& runs, const Zone& zone, Instant now) {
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

}  // namespace freshet::cli
