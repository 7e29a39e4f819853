// freshet-simulation [FIRST_SEED [SEEDS [LOADS]]]: a year of faults for each seed, through the real planner
// and monitor.
#include <fmt/core.h>

#include "auditor.h"
#include "estate.h"

namespace freshet {
namespace {

// Long enough for every schedule to have a slot, and for what follows it to run.
constexpr Duration time_to_recover = 70 * 24h;

void inflict_a_fault(Dice& dice, Estate& estate, Auditor& auditor) {
  Simulation& simulation = auditor.simulation();
  const Instant now = simulation.moment().now;
  const Duration a_while = (1 + dice.roll(dice.roll(10) == 0 ? 72 * 3600 : 3600)) * 1s;
  const LoadName load = estate.any_load();
  switch (dice.roll(12)) {
    case 0:  // Or the clock jumps ahead, which is the same to the planner.
      return simulation.stay_down_until(now + a_while);
    case 1:
      estate.edit();
      return auditor.deploy(estate.contract());
    case 2:
    case 3:
      return auditor.pause(load, now + a_while);
    case 4:
    case 5:
      if (!simulation.contract().at(load).disabled)
        simulation.change(load).queue.push_back(
            {simulation.new_queue_id(), Origin::trigger, std::nullopt, 1, now});
      return;
    default:
      return;
  }
}

std::int64_t play_a_year(unsigned seed, int loads) {
  Dice dice{seed};
  Estate estate{dice, loads};
  const Instant start = parse_rfc3339("2027-01-01T00:00:07Z").value() + dice.roll(3'650) * 24h;
  Auditor auditor{dice, start};
  Simulation& simulation = auditor.simulation();
  auditor.deploy(estate.contract());
  while (simulation.moment().now < start + 365 * 24h) {
    simulation.run_until(simulation.moment().now + (1 + dice.roll(12 * 3600)) * 1s);
    auditor.check_staleness();
    inflict_a_fault(dice, estate, auditor);
    auditor.check_staleness();
  }
  const Instant calm = simulation.moment().now;
  estate.mend();
  auditor.deploy(estate.contract());
  auditor.end_the_faults();
  simulation.run_until(calm + time_to_recover);
  auditor.check_recovery(calm);
  auditor.check_staleness();
  return auditor.runs();
}

}  // namespace
}  // namespace freshet

int main(int count, char** arguments) {
  int seed = 0;
  int loads = 0;
  try {
    const auto argument = [&](int place, int otherwise) {
      return count > place ? std::stoi(arguments[place]) : otherwise;
    };
    const int first = argument(1, 1);
    const int seeds = argument(2, 10);
    loads = argument(3, 30);
    std::int64_t runs = 0;
    for (seed = first; seed < first + seeds; ++seed)
      runs += freshet::play_a_year(static_cast<unsigned>(seed), loads);
    fmt::print("{} years of {} loads, {} runs: no violation\n", seeds, loads, runs);
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\nto see it again: freshet-simulation {} 1 {}\n", error.what(), seed, loads);
    return 1;
  }
}
