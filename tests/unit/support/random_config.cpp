#include "support/random_config.h"

#include <fmt/core.h>

#include <array>

#include "support/config.h"

namespace freshet {

std::string random_scheduler(Dice& dice, int loads) {
  Lines entries;
  for (int number = 0; number < loads; ++number) {
    const std::string time = fmt::format("local_time: {}:{:02}", 1 + dice.roll(2), 20 * dice.roll(3));
    const std::array schedules{"daily, " + time, "daily, " + time, "weekly, day_of_week: [Tue, Thu], " + time,
                               "monthly, day_of_month: 6, " + time,
                               std::string{"daily, local_time: [1:00, 4:00]"}};
    const std::array pools{"[]", "[one]", "[two]", "[one, two]"};
    const std::array catch_ups{"latest", "none", "all"};
    const bool follows = number > 0 && dice.roll(4) == 0;
    std::string entry =
        fmt::format("source: L{}, pools: {}, priority: {}, expected_minutes: {}, catch_up: {}", number,
                    dice.pick(pools), dice.roll(2), 1 + dice.roll(25), dice.pick(catch_ups));
    if (follows) entry += fmt::format(", after: [A_L{}, A_L{}]", dice.roll(number), dice.roll(number));
    if (!follows || dice.roll(2) == 0) entry += ", schedule: {type: " + dice.pick(schedules) + "}";
    entries.push_back(entry);
  }
  return with_loads(entries,
                    "pools: {one: 2, two: 3}\nmax_concurrent: 5\ndefaults: {freshness: {grace_minutes: 60}}");
}

}  // namespace freshet
