#include "editable_config.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "config/compile.h"
#include "text/strings.h"

namespace freshet {

EditableConfig::EditableConfig(Dice& dice, int loads) : dice_{dice} {
  // Clocks that change by an hour, by half of one, at midnight, and never.
  const std::array zones{"Europe/Berlin", "Australia/Lord_Howe", "America/Santiago", "Asia/Kathmandu"};
  const char* zone = dice.pick(zones);
  const int retries = dice.roll(4);
  settings_ = fmt::format(
      "timezone: {0}\nretry_policy: {{max_attempts: {1}, backoff_minutes: 7, multiplier: 2}}\n"
      "pools: {{one: {2}, two: {3}}}\nmax_concurrent: {4}\n"
      // Checker::is_blacked_out knows these times.
      "blackouts:\n"
      "  nightly: {{from: '03:00', to: '04:30', timezone: UTC, pools: [one], reason: A fault}}\n"
      "  weekly: {{days: Sun, from: '22:00', to: '02:00', timezone: UTC, loads: ['pool:two'], reason: A "
      "fault}}\n"
      "loads:\n",
      zone, retries, 1 + loads / 40, 2 + loads / 40, 3 + loads / 15);
  for (int number = 0; number < loads; ++number) {
    entries_.push_back({.source = fmt::format("L{}", number)});
    draw_keys(number);
  }
}

// Each roll is a statement of its own, so that a seed means the same to every compiler.
void EditableConfig::draw_keys(int number) {
  Entry& entry = entries_.at(static_cast<std::size_t>(number));
  const int hour = dice_.roll(5);
  const std::string time = fmt::format("local_time: '{}:{:02}'", hour, 15 * dice_.roll(4));
  const std::array schedules{
      "daily, " + time,
      "daily, " + time,
      "weekly, day_of_week: [Sun, Thu], " + time,
      "monthly, day_of_month: 28, " + time,
      std::string{"cron, expression: '30 2,14 * * 1-5'"},
      std::string{"intraday, interval_hours: 3, window_start: '23:00', window_end: '08:00'"}};
  std::string keys = fmt::format("pools: {}", dice_.pick(std::array{"[]", "[one]", "[two]", "[one, two]"}));
  keys += fmt::format(", priority: {}", dice_.roll(3));
  keys += fmt::format(", catch_up_limit: 3, catch_up: {}", dice_.pick(std::array{"latest", "none", "all"}));
  keys += fmt::format(", freshness: {{grace_minutes: {}", 30 + dice_.roll(240));
  keys += dice_.roll(9) == 0 ? ", max_age_hours: 800}" : "}";
  const bool has_upstreams = number > 0 && dice_.roll(4) == 0;
  entry.upstreams.clear();
  while (has_upstreams && entry.upstreams.size() < 2)
    entry.upstreams.push_back(static_cast<std::size_t>(dice_.roll(number)));
  if (!has_upstreams || dice_.roll(2) == 0) keys += ", schedule: {type: " + dice_.pick(schedules) + "}";
  entry.keys = keys;
}

void EditableConfig::edit() {
  const int number = dice_.roll(static_cast<int>(entries_.size()));
  Entry& entry = entries_[static_cast<std::size_t>(number)];
  if (entry.enabled && dice_.roll(3) > 0) {
    draw_keys(number);
  } else {
    entry.enabled = !entry.enabled;
  }
}

void EditableConfig::rename(const LoadName& load) {
  Entry& entry = *std::ranges::find(entries_, load.text().substr(2), &Entry::source);
  entry.earlier_source = std::exchange(entry.source, entry.source + "x");
}

void EditableConfig::enable_all() {
  for (Entry& entry : entries_) entry.enabled = true;
}

ConfigFiles EditableConfig::files() const {
  std::string text = settings_;
  ConfigFiles files;
  for (int number = 0; const Entry& entry : entries_) {
    std::vector<std::string> upstreams;
    for (const std::size_t upstream : entry.upstreams)
      upstreams.push_back("A_" + entries_.at(upstream).source);
    text += fmt::format("  - {{domain: A, source: {}, after: [{}], {}{}{}}}\n", entry.source, join(upstreams),
                        entry.keys, entry.enabled ? "" : ", enabled: false, disable_reason: A fault",
                        entry.earlier_source.empty() ? "" : ", renamed_from: A_" + entry.earlier_source);
    if (number++ % 5 == 4)
      files.load_files[LoadName{"A_" + entry.source}] = {"A_" + entry.source + ".yml",
                                                         "{command: load, wait_for: {file: ready}}"};
  }
  files.scheduler = decode_config_file("_Scheduler.yml", text);
  return files;
}

Config EditableConfig::config() const {
  CompiledConfig compiled = compile_config(files(), std::nullopt);
  if (!compiled.config) throw std::logic_error{diagnostic_headline(compiled.diagnostics.front())};
  return std::move(*compiled.config);
}

LoadName EditableConfig::any_load() const {
  return LoadName{
      "A_" + entries_.at(static_cast<std::size_t>(dice_.roll(static_cast<int>(entries_.size())))).source};
}

}  // namespace freshet
