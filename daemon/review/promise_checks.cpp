#include "review/promise_checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "config/scripts.h"
#include "review/schedule_limits.h"

namespace freshet {
namespace {

// Whether the load can tell how old its data is, if its upstreams can.
bool gives_evidence(const Load& load, const std::filesystem::path& folder) {
  if (!load.work || load.lake_load() != nullptr || load.vault() != nullptr || load.dbt() != nullptr ||
      load.reads_live_source)
    return true;
  const auto is_measured = [](const Entity& table) {
    return table.data_as_of.kind != DataAgeMeasure::Kind::none;
  };
  if (load.outputs && std::ranges::all_of(load.outputs->tables, is_measured)) return true;
  if (std::holds_alternative<MeasureOnlyLoad>(*load.work)) return false;
  return !load.data_upstreams.empty() || command_may_report_outputs(load, folder);
}

// The loads that make a promise about their data, and those whose data they read.
std::set<LoadName> loads_that_need_an_age(const Config& config) {
  std::set<LoadName> needed;
  for (const LoadName& name : std::views::reverse(config.upstreams_first)) {
    const Load& load = config.at(name);
    if (load.promise.is_about_data() && !load.disabled) needed.insert(name);
    if (needed.contains(name)) needed.insert(load.data_upstreams.begin(), load.data_upstreams.end());
  }
  return needed;
}

void check_evidence(const ConfigFiles& files, const CompiledConfig& compiled,
                    DiagnosticCollector& diagnostics) {
  const Config& config = compiled.config.value();
  const std::set<LoadName> needed = loads_that_need_an_age(config);
  // For each load of unknown age, the upstream that causes that, or itself.
  std::map<LoadName, LoadName> unknown_through;
  for (const LoadName& name : config.upstreams_first) {
    if (!needed.contains(name)) continue;
    const Load& load = config.at(name);
    if (!gives_evidence(load, files.folder)) unknown_through.emplace(name, name);
    for (const LoadName& upstream : load.data_upstreams) {
      if (unknown_through.contains(upstream)) unknown_through.emplace(name, upstream);
    }
    if (!unknown_through.contains(name) || !load.promise.is_about_data() || load.disabled ||
        diagnostics.full())
      continue;

    std::vector chain{name};
    while (unknown_through.at(chain.back()) != chain.back())
      chain.push_back(unknown_through.at(chain.back()));
    std::ranges::reverse(chain);
    const LoadEntryYamlPositions& positions = compiled.positions.at(name);
    diagnostics.error(
        load.promise.max_data_age ? positions.max_data_age : positions.ready_by,
        fmt::format("{} makes a promise about its data, but nothing tells how old the data of {} is{}",
                    name.text(), chain.front().text(),
                    chain.size() > 1 ? ": " + describe_upstream_chain(chain) : ""),
        fmt::format(
            "in {}.yml, add outputs: with a data_as_of for each table; or write to $FRESHET_OUTPUT; or add "
            "data_as_of: run if a run reads a live source{}",
            chain.front().text(),
            chain.size() > 1 ? ". If a link only orders two loads, write after: [{load: NAME, data: false}]"
                             : ""));
  }
}

void report_impossible(const ImpossiblePromise& found, const CompiledConfig& compiled,
                       DiagnosticCollector& diagnostics) {
  const Load& load = *found.load;
  const LoadEntryYamlPositions& positions = compiled.positions.at(load.name);
  const bool is_ready_by = found.promise == "ready_by";
  const Position position = is_ready_by ? positions.ready_by : positions.max_data_age;
  const std::string chain = describe_upstream_chain(found.chain);
  // Disabling a load is often urgent, so it must not need a change to every promise below it.
  if (!found.until) {
    diagnostics.warning(position,
                        fmt::format("{} will break its {}, because a disabled load stops its data: {}",
                                    load.name.text(), found.promise, chain),
                        "enable that load, or tell the owner of this one");
    return;
  }
  diagnostics.error(
      position,
      fmt::format(
          "{} cannot keep its {}, even if runs take no time: on the chain {}, data that is newer than {} "
          "arrives at {}, and the promise breaks at {}",
          load.name.text(), found.promise, chain, load.zone.format(found.as_of),
          load.zone.format(*found.until), load.zone.format(found.deadline)),
      is_ready_by
          ? "run the loads of the chain in order between data_since and ready_by, or promise a later time"
          : fmt::format("run the loads of the chain more often and in order, or allow more than {} more",
                        format_duration(*found.until - found.deadline)));
}

// A load with a schedule has had this checked when it was compiled.
void check_max_age_of_unscheduled(const Load& load, const CompiledConfig& compiled, Instant today,
                                  DiagnosticCollector& diagnostics) {
  constexpr int max_runs_checked = 800;
  const Duration max_age = load.promise.max_age.value();
  const std::vector<const Load*> scheduled = nearest_scheduled_upstreams(load, compiled.config.value());
  std::optional<Instant> previous;
  for (int runs = 0; runs < max_runs_checked && previous < today + 70 * 24h; ++runs) {
    std::optional<Instant> next;
    const Load* next_load = nullptr;
    for (const Load* upstream : scheduled) {
      const auto slot = upstream->timetable.value().next_after(previous.value_or(today));
      if (earliest_of(next, slot) != next) next_load = upstream;
      next = earliest_of(next, slot);
    }
    if (!next) return;
    if (previous && *next - *previous > max_age) {
      diagnostics.warning(
          compiled.positions.at(load.name).max_age,
          fmt::format("{} cannot keep its max_age_hours: it runs only after its upstreams, and none "
                      "runs from {} to {}, on the chain {}",
                      load.name.text(), load.zone.format(*previous), load.zone.format(*next),
                      describe_upstream_chain({next_load->name, load.name})),
          "raise max_age_hours, or run that upstream more often");
      return;
    }
    previous = next;
  }
}

}  // namespace

void check_promises_are_feasible(const ConfigFiles& files, const CompiledConfig& compiled, Instant today,
                                 DiagnosticCollector& diagnostics) {
  const Config& config = compiled.config.value();
  check_evidence(files, compiled, diagnostics);
  for (const ImpossiblePromise& found : find_impossible_promises(config, today))
    report_impossible(found, compiled, diagnostics);
  for (const auto& [name, load] : config.loads) {
    if (!load.timetable && !load.disabled && load.promise.max_age)
      check_max_age_of_unscheduled(load, compiled, today, diagnostics);
  }
}

}  // namespace freshet
