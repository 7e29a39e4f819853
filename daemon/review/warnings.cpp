#include "review/warnings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <sstream>

#include "review/dbt_warnings.h"
#include "review/promise_checks.h"
#include "review/typical_day.h"
#include "schedule/describe.h"
#include "text/messages.h"
#include "text/strings.h"

namespace freshet {
namespace {

std::string and_others(const std::vector<const Load*>& loads) {
  const std::string& first = loads.front()->name.text();
  return loads.size() == 1 ? first : first + " and " + count_with_noun(loads.size() - 1, "other load");
}

// A link or a ticket number is enough. Otherwise a reason needs three words, two of which are not filler.
bool is_uninformative(const std::string& reason) {
  constexpr std::array<std::string_view, 32> filler{
      "a",       "again", "broken", "disable", "disabled", "does",        "doesn't",   "fixme",
      "for",     "is",    "it",     "later",   "load",     "n/a",         "needed",    "not",
      "now",     "off",   "paused", "tbd",     "temp",     "temporarily", "temporary", "test",
      "testing", "the",   "this",   "todo",    "used",     "wip",         "work",      "working"};
  std::size_t words = 0;
  std::size_t telling = 0;
  std::istringstream stream{lower_case(reason)};
  for (std::string word; stream >> word; ++words) {
    word.erase(word.find_last_not_of(".,;:!?") + 1);
    const bool is_ticket = word.find_first_of("#-") != std::string::npos &&
                           std::isdigit(static_cast<unsigned char>(word.back())) != 0;
    // A word this long is a link, or a sentence in a script that has no spaces.
    if (is_ticket || word.size() >= 20) return false;
    telling += std::ranges::count(filler, word) == 0 ? 1 : 0;
  }
  return words < 3 || telling < 2;
}

class WarningFinder {
 public:
  WarningFinder(const ConfigFiles& files, const CompiledConfig& compiled, Instant today)
      : files_{files},
        config_{compiled.config.value()},
        positions_{compiled.positions},
        calendars_{compiled.calendars},
        today_{today} {}

  std::map<std::string, DiagnosticCollector> find_all() && {
    for (const PeakDemand& peak : find_pool_demand_peaks(config_, today_)) check_pool_peak(peak);
    check_clock_changes();
    check_holidays();
    for (const auto& [name, load] : config_.loads) {
      check_enablement(load);
      check_room_between_blackouts(load);
    }
    if (files_.load_files_required) check_unscheduled_files();
    return std::move(reports_);
  }

 private:
  DiagnosticCollector& report_on(const std::string& file) {
    return reports_.try_emplace(file, file).first->second;
  }

  // Loads that wait for a pool count against that pool, and not against max_concurrent as well.
  [[nodiscard]] std::size_t count_admitted_by_pools(const std::vector<const Load*>& loads) const {
    std::map<std::string, int> taken;
    return static_cast<std::size_t>(std::ranges::count_if(loads, [&](const Load* load) {
      return std::ranges::all_of(
          load->pools, [&](const std::string& pool) { return ++taken[pool] <= config_.pools.at(pool); });
    }));
  }

  // A pool is meant to make loads take turns, so this warns only if some must wait more than one turn.
  void check_pool_peak(const PeakDemand& peak) {
    const auto size = static_cast<std::size_t>(peak.size);
    if ((peak.pool.empty() ? count_admitted_by_pools(peak.loads) : peak.loads.size()) <= 2 * size) return;
    Duration work{};
    for (const Load* load : peak.loads) work += load->expected;
    const Duration wait =
        work / peak.loads.size() * static_cast<std::int64_t>((peak.loads.size() - 1) / size);
    if (wait < 1min) return;
    const Load& first = **std::ranges::min_element(
        peak.loads, {}, [this](const Load* load) { return positions_.at(load->name).entry.line; });
    report_on(files_.scheduler.name)
        .warning(positions_.at(first.name).entry,
                 fmt::format("at {}, {} loads are due together, and {}, so the last waits about {}",
                             peak.when, peak.loads.size(),
                             peak.pool.empty() ? fmt::format("max_concurrent is {}", size)
                                               : fmt::format("pool {} has room for {}", peak.pool, size),
                             format_duration(wait)),
                 "`freshet forecast` shows the queue, and `freshet stagger` spreads the start times");
  }

  void check_clock_changes() {
    std::map<std::string, std::vector<ClockChange>> by_zone;
    // The key says what the clock change does to them.
    std::map<std::string, std::vector<const Load*>> affected;
    for (const auto& [name, load] : config_.loads) {
      if (load.disabled || !load.timetable || runs_in_repeated_dst_hour(load.timetable->schedule())) continue;
      const Zone& zone = load.timetable->zone();
      const auto [known, is_new] = by_zone.try_emplace(zone.name());
      if (is_new) known->second = zone.upcoming_clock_changes(today_);
      if (const auto effect = effect_of_clock_change(*load.timetable, known->second))
        affected[*effect].push_back(&load);
    }
    for (const auto& [effect, loads] : affected) {
      report_on(files_.scheduler.name)
          .warning(positions_.at(loads.front()->name).schedule, and_others(loads) + ": " + effect,
                   "choose a time that every day has once; `freshet plan` shows that night");
    }
  }

  static std::optional<std::string> effect_of_clock_change(const Timetable& timetable,
                                                           const std::vector<ClockChange>& changes) {
    for (const ClockChange& change : changes) {
      const auto reading = timetable.first_local_time_from(change.from);
      if (!reading || *reading >= change.to) continue;
      const auto time_of = [](LocalTime time) {
        return format_time_of_day(TimeOfDay{time - LocalTime{Date{time}}});
      };
      return fmt::format(
          "on {} the clock of {} {}", format_date(Date{*reading}), timetable.zone().name(),
          change.skipped
              ? fmt::format("skips {}, so that slot runs at {}", time_of(*reading), time_of(change.to))
              : fmt::format("shows {} twice, and that slot runs at the first", time_of(*reading)));
    }
    return std::nullopt;
  }

  // After its last date, every holiday would count as a working day.
  void check_holidays() {
    std::set<Calendar> in_use;
    for (const auto& [name, load] : config_.loads) {
      if (load.disabled) continue;
      in_use.insert(load.skip_on.begin(), load.skip_on.end());
      in_use.insert(load.promise.not_counting.begin(), load.promise.not_counting.end());
    }
    const Date today{config_.zone.local(today_)};
    for (const auto& [name, calendar] : calendars_) {
      const std::optional<Date>& last = calendar.last_listed_day;
      if (!calendar.lists_holidays || !last || !in_use.contains(calendar.days) || *last > today + 90)
        continue;
      report_on(files_.scheduler.name)
          .warning(calendar.position,
                   fmt::format("the calendar {} has no date after {}", name, format_date(*last)),
                   "add next year's holidays; for days that happen only once, write {from: DATE, to: DATE}");
    }
  }

  void check_room_between_blackouts(const Load& load) {
    if (load.disabled || first_start_outside_blackouts(load.blackouts, today_, load.usual_run_time())) return;
    report_on(files_.scheduler.name)
        .error(positions_.at(load.name).entry,
               fmt::format(
                   "{} can never start, because no gap between its blackouts is as long as its expected {}",
                   load.name.text(), format_duration(load.usual_run_time())),
               "shorten a blackout, or correct expected_minutes");
  }

  void check_enablement(const Load& load) {
    if (const auto& disabled = load.disabled; disabled && is_uninformative(disabled->reason)) {
      report_on(disabled->by)
          .warning(disabled->position,
                   fmt::format("the disable_reason {} says too little to act on", quote(disabled->reason)),
                   "say what is wrong, what must happen before it is enabled again, and whom to ask");
    }
    for (const auto& [date, file, position] : load.reviews) {
      if (date >= Date{config_.zone.local(today_)}) continue;
      report_on(file).warning(
          position,
          fmt::format("the review_by of {} has passed: it was {}", load.name.text(), format_date(date)),
          load.disabled ? "enable the load, remove it, or set a new date"
                        : "review the load, then set a new date or remove this one");
    }
  }

  void check_unscheduled_files() {
    for (const auto& [name, file] : files_.load_files) {
      if (config_.loads.contains(name)) continue;
      report_on(file.name).warning(
          {}, fmt::format("nothing schedules {}, so it never runs", name.text()),
          fmt::format("add it to loads in {}, or delete this file", files_.scheduler.name));
    }
  }

  const ConfigFiles& files_;
  const Config& config_;
  const std::map<LoadName, LoadEntryYamlPositions>& positions_;
  const DeclaredCalendars& calendars_;
  Instant today_;
  std::map<std::string, DiagnosticCollector> reports_;
};

}  // namespace

void add_review_diagnostics(const ConfigFiles& files, CompiledConfig& compiled, Instant today) {
  if (!compiled.config) return;
  DiagnosticCollector promises{files.scheduler.name};
  check_promises_are_feasible(files, compiled, today, promises);
  promises.move_into(compiled.diagnostics);
  for (auto& [file, report] : WarningFinder{files, compiled, today}.find_all())
    report.move_into(compiled.diagnostics);
  std::ranges::move(find_missing_dbt_upstreams(files, *compiled.config),
                    std::back_inserter(compiled.diagnostics));
  files.name_the_right_file(compiled.diagnostics);
  std::ranges::stable_sort(compiled.diagnostics, {}, [&files](const Diagnostic& problem) {
    return std::tuple{problem.file != files.scheduler.name, std::string_view{problem.file},
                      problem.position.line, problem.position.column};
  });
}

}  // namespace freshet
