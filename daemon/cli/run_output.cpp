#include "cli/run_output.h"

#include <fmt/core.h>

#include "cli/table.h"
#include "contract/spelling.h"
#include "control/landings.h"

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

JsonFields json_fields(const LandingRecord& landing) {
  return {{"entity", landing.entity},
          {"status", landing.status},
          {"run", number_of(landing.run)},
          {"at", json_instant(landing.at)},
          {"read", landing.rows.read},
          {"inserted", landing.rows.inserted},
          {"updated", landing.rows.updated},
          {"deleted", landing.rows.deleted},
          {"rejected", landing.rows.rejected},
          {"watermark_before", json_text(landing.watermark_before)},
          {"watermark_after", json_text(landing.watermark_after)},
          {"snapshot", landing.snapshot ? JsonValue{*landing.snapshot} : JsonValue{}},
          {"schema_changes", json_text(landing.schema_changes)},
          {"problem", json_text(landing.problem)}};
}

RunList::RunList(Database& database, const RunFilter& filter) : runs_{list_runs(database, filter)} {
  LandingFilter of_these;
  for (const Run& run : runs_) landings_[of_these.runs.emplace_back(run.id)];
  for (LandingRecord& landing : list_landings(database, of_these))
    landings_.at(landing.run).push_back(std::move(landing));
}

void RunList::add_to(JsonList& list) const {
  for (const Run& run : runs_) {
    JsonObjects entities;
    for (const LandingRecord& landing : landings_.at(run.id))
      entities.texts.push_back(json_object(json_fields(landing)));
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
              {"config_commit", json_text(run.config_commit)},
              {"entities", entities}});
  }
}

void RunList::print(const Zone& zone, Instant now) const {
  Table table{{"RUN", "LOAD", "BY", "SLOT", "TRY", "STATUS", "STARTED", "TOOK",
               fmt::format("REASON (times in {})", zone.name())}};
  for (const Run& run : runs_) {
    table.add({to_string(run.id), run.load.text(), to_string(run.origin), zone.format(run.slot),
               std::to_string(run.attempt), to_string(run.status), cell(zone, run.started_at),
               run.started_at ? format_duration(run.finished_at.value_or(now) - *run.started_at) : "-",
               run.reason});
    for (const LandingRecord& landing : landings_.at(run.id))
      table.add(
          {"", "  " + abridge(landing.entity, 40), "", "", "", landing.status, "", "", describe(landing)});
  }
  table.print();
}

}  // namespace freshet::cli
