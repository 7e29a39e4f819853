#include "config/parse/blackout_keys.h"

#include <fmt/core.h>

#include "config/keys/key_table.h"
#include "config/parse/references.h"
#include "text/messages.h"
#include "text/strings.h"

namespace freshet {
namespace {

constexpr const char* start_example = R"("01:00", or 2027-03-05 18:00)";

const KeyTable<Blackout>& blackout_keys() {
  static const TypeDescription time = types::any_text_type("time of day, or date and time");
  static const KeyTable<Blackout> keys{{
      key("reason", &Blackout::reason, types::sentence(),
          "Why nothing may run, for whoever finds a load waiting")
          .required("Weekly patching"),
      custom_key<Blackout>("from", time,
                           "When it begins: a time of day if it recurs, or else a date and a time")
          .by_default("00:00, if `days` is given")
          .compared_elsewhere(),
      custom_key<Blackout>("to", time,
                           "When it ends. A time of day that is not after `from` is on the next day")
          .by_default("the end of the day, if `days` is given")
          .compared_elsewhere(),
      custom_key<Blackout>("days", types::weekdays().description, "The days of the week on which it begins")
          .by_default("every day")
          .compared_elsewhere(),
      key("timezone", &Blackout::zone, types::time_zone(), "The time zone of its times")
          .by_default("the file's `timezone`"),
      custom_key<Blackout>("pools", types::one_or_list_of(types::name().description),
                           "It applies to the loads that use any of these pools")
          .compared_elsewhere(),
      custom_key<Blackout>("loads", types::one_or_list_of(types::any_text_type("selector")),
                           "It applies to the loads that match any of these selectors")
          .by_default("every load, unless `pools` is given")
          .compared_elsewhere(),
  }};
  return keys;
}

// A date alone would leave open whether that day is included.
std::optional<Instant> read_date_and_time(const Value& value, const Zone& zone) {
  const auto text = value.text(start_example);
  if (!text) return std::nullopt;
  const auto instant =
      text->find(':') != std::string::npos ? zone.parse(std::string{trim(*text)}) : std::nullopt;
  if (!instant) value.error(quote(*text) + " is not a date and a time", "write it like 2027-03-05 18:00");
  return instant;
}

bool has_a_date(const std::optional<Value>& value) {
  return value && value->text(start_example).value_or("").find_first_of("-/") != std::string::npos;
}

void read_times(Mapping& keys, Blackout& blackout) {
  const auto days = keys.given("days");
  const bool is_once = has_a_date(keys.given("from")) || has_a_date(keys.given("to"));
  const auto from = days && !is_once ? keys.given("from") : keys.require("from", start_example);
  const auto to = days && !is_once ? keys.given("to") : keys.require("to", R"("04:00", or 2027-03-08 06:00)");
  if (!is_once) {
    Blackout::Recurring recurring;
    read_key_into(recurring.days, days, types::weekdays());
    read_key_into(recurring.from, from, types::time_of_day());
    if (to && to->text(start_example) != "24:00") read_key_into(recurring.to, to, types::time_of_day());
    blackout.when = recurring;
    return;
  }
  if (days)
    days->error_at_key("a blackout with dates happens once, so it has no days", "remove days, or the dates");
  // A time that is missing or invalid has been reported already.
  const auto read_or = [&blackout](const std::optional<Value>& value, Instant otherwise) {
    return value ? read_date_and_time(*value, blackout.zone).value_or(otherwise) : otherwise;
  };
  const TimeRange range{read_or(from, Instant::min()), read_or(to, Instant::max())};
  if (range.to <= range.from) to.value().error("the blackout must end after it begins", "check the dates");
  blackout.when = range;
}

// Returns the scope in words.
std::string read_scope(Mapping& keys, const Config& config, DeclaredBlackout& declared) {
  std::vector<std::string> parts;
  for (const char* name : {"pools", "loads"}) {
    if (const auto value = keys.given(name); value && value->one_or_list().empty())
      value->error(value->name() + " is empty", "list some; for a blackout of every load, leave the key out");
  }
  if (const auto pools = keys.given("pools"))
    declared.pools = read_declared_names(*pools, config.pools, "pools");
  for (const std::string& pool : declared.pools) parts.push_back("pool " + pool);
  const auto loads = keys.given("loads");
  for (const Value& entry :
       loads ? loads->one_or_list(limits::selectors_per_blackout) : std::vector<Value>{}) {
    const auto text = entry.text(R"("Finance_*")");
    try {
      if (text) declared.selectors.emplace_back(Selector{parts.emplace_back(*text)}, entry.position());
    } catch (const std::invalid_argument& error) {
      entry.error(error.what(), R"(write a load's name, or a selector in quotes, such as "Finance_*")");
    }
  }
  return parts.empty() ? "every load" : join(parts);
}

std::set<const Load*> find_selected(const DeclaredBlackout& declared, SelectorMatchPolicy require_match,
                                    const Config& config, DiagnosticCollector& report) {
  std::set<const Load*> selected;
  for (const auto& [selector, position] : declared.selectors) {
    const bool must_match =
        require_match == SelectorMatchPolicy::of_all ||
        (require_match != SelectorMatchPolicy::of_none && !selector.depends_on_load_files());
    try {
      std::set<const Load*> matches = selector.find_matches(config);
      if (matches.empty() && must_match) static_cast<void>(selector.select(config));  // It throws the reason.
      selected.merge(matches);
    } catch (const std::invalid_argument& error) {
      report.error(position, error.what(),
                   "correct the selector, or remove it from " + declared.blackout->name);
    }
  }
  return selected;
}

}  // namespace

std::vector<DeclaredBlackout> read_blackouts(const Value& value, const Config& config) {
  std::vector<DeclaredBlackout> all;
  for (const Value& entry : value.named_entries()) {
    if (all.size() == limits::blackouts) {
      entry.error_at_key(fmt::format("there are more blackouts than the limit of {}", limits::blackouts),
                         "remove those that are over");
      break;
    }
    validate_name(entry, entry.name());
    Blackout blackout{.name = entry.name(), .zone = config.zone};
    DeclaredBlackout& declared = all.emplace_back();
    entry.read_mapping([&](Mapping& keys) {
      blackout_keys().read(keys, blackout);
      read_times(keys, blackout);
      blackout.scope = read_scope(keys, config, declared);
    });
    declared.blackout = std::make_shared<const Blackout>(std::move(blackout));
  }
  return all;
}

void assign_blackouts_to_loads(const std::vector<DeclaredBlackout>& declared,
                               SelectorMatchPolicy require_match, Config& config,
                               DiagnosticCollector& report) {
  for (const DeclaredBlackout& one : declared) {
    config.blackouts.push_back(one.blackout);
    const std::set<const Load*> selected = find_selected(one, require_match, config, report);
    const bool applies_to_all = one.pools.empty() && one.selectors.empty();
    for (auto& [name, load] : config.loads) {
      if (applies_to_all || selected.contains(&load) ||
          std::ranges::find_first_of(load.pools, one.pools) != load.pools.end())
        load.blackouts.push_back(one.blackout);
    }
  }
}

TypeDescription describe_blackouts_yaml() { return types::user_keyed_mapping(blackout_keys().type()); }

void add_blackout_diff_settings(const Config& config, const std::string& path, SettingsByKeyPath& settings) {
  for (const auto& blackout : config.blackouts) {
    settings.emplace(fmt::format("{}.{}", path, blackout->name),
                     fmt::format("{} ({}) for {}: {}", describe_blackout_times(*blackout),
                                 blackout->zone.name(), blackout->scope, blackout->reason));
  }
}

}  // namespace freshet
