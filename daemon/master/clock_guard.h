// Whether the time can be trusted. A slot that is started by a wrong clock is stored as done, and one stored
// in 2098 would silence its load for seventy years, so in doubt nothing starts.
#pragma once

#include <optional>
#include <string>

#include "os/wait.h"
#include "schedule/time.h"

namespace freshet {

class ClockGuard {
 public:
  static constexpr Duration most_skew = 30s;

  // A paused virtual machine wakes to a clock that has leapt over its pause, and that is no fault.
  static constexpr Duration longest_leap = 7 * 24h;

  // Why nothing may start; empty if all is well. `skew` is the host's clock less the database's.
  std::string check(Instant database_now, Duration skew, BootClock::time_point uptime);

 private:
  // The boot time, by the last clock reading that was believed. With a private Postgres there is one clock
  // for both, and so no skew: only the uptime can show that it has jumped.
  std::optional<Instant> booted_at_;
};

}  // namespace freshet
