// freshet-sql-replay SEED DAYS: simulates that many days of faults, and makes each change in the empty
// database of FRESHET_DATABASE too. It prints how often it has made each kind of change.
#include <fmt/core.h>

#include <algorithm>

#include "config/model/selector.h"
#include "replay.h"

namespace freshet {
namespace {

constexpr int load_count = 12;

std::vector<LoadName> enabled_loads(const Config& config, const std::string& selector) {
  std::vector<LoadName> loads;
  for (const Load* load : Selector{selector}.select(config)) {
    if (!load->disabled) loads.push_back(load->name);
  }
  return loads;
}

// It prefers a load that is running or has queued runs, because a fault does more to it.
LoadName choose_load(Dice& dice, const EditableConfig& editable, const LoadStates& states) {
  LoadName load = editable.any_load();
  for (int tries = dice.roll(6); tries > 0 && !states.at(load).running() && states.at(load).queue.empty();
       --tries)
    load = editable.any_load();
  return load;
}

void make_a_random_change(Dice& dice, EditableConfig& editable, SqlReplay& replay) {
  const Simulation& simulation = replay.simulation();
  const LoadName load = choose_load(dice, editable, simulation.states());
  const bool is_running = simulation.states().at(load).running();
  const auto group = enabled_loads(simulation.config(), load.text() + (dice.roll(2) == 0 ? "+" : ""));
  const auto has_backfill = [&](const LoadName& one) {
    return simulation.states().at(one).backfill_left() > 0;
  };
  const Duration a_while = (1 + dice.roll(36 * 3600)) * 1s;
  switch (dice.roll(9)) {
    case 0:
      return replay.let_runs_end_until(replay.now() + a_while / 3);
    case 1:
      editable.edit();
      return replay.deploy(editable);
    case 2:
      if (is_running) return;
      editable.rename(load);
      return replay.deploy(editable);
    case 3:
      return replay.pause(load, replay.now() + a_while);
    case 4:
      return replay.cancel(load);
    case 5:
      if (is_running || simulation.config().at(load).disabled) return;
      if (simulation.next_ending() > replay.now() + 1min) replay.mark(load);
      return;
    case 6:
      if (group.empty() || std::ranges::any_of(group, has_backfill)) return;
      return replay.backfill(group, {replay.now() - 24h - a_while, replay.now() - 1h});
    default:
      if (!group.empty()) replay.trigger(group);
  }
}

void replay_days(unsigned seed, int days) {
  Dice dice{seed};
  EditableConfig editable{dice, load_count};
  Database database{{.url = environment_variable("FRESHET_DATABASE").value()}};
  const Instant start = parse_rfc3339("2027-01-01T00:00:07Z").value() + dice.roll(3'650) * 24h;
  SqlReplay replay{database, dice, start};
  replay.deploy(editable);
  while (replay.now() < start + days * 24h) {
    replay.run_until(replay.now() + (1 + dice.roll(2 * 3600)) * 1s);
    make_a_random_change(dice, editable, replay);
  }
  for (const auto& [change, count] : replay.counts()) fmt::print("{}: {}\n", change, count);
}

}  // namespace
}  // namespace freshet

int main(int count, char** arguments) {
  try {
    if (count != 3) throw std::invalid_argument{"usage: freshet-sql-replay SEED DAYS"};
    freshet::replay_days(static_cast<unsigned>(std::stoul(arguments[1])), std::stoi(arguments[2]));
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
