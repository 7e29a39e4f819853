// Waiting for a control database that has no connection left.
#pragma once

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string_view>

#include "loader/reporting/log.h"
#include "os/wait.h"

namespace freshet::loader {

// libpq gives no code for a connection that failed, so this has to read the text.
inline bool is_connection_limit_error(std::string_view message) {
  return std::ranges::any_of(
      std::array{"too many clients", "too many connections", "connection slots are reserved",
                 "max_client_conn"},
      [message](const char* words) { return message.find(words) != std::string_view::npos; });
}

// Calls `connect` until the database has room, for up to five minutes. Other runs give their connections back
// when they end.
template <typename Connect>
void connect_when_there_is_room(Connect connect) {
  const BootClock::time_point give_up = BootClock::now() + 5min;
  for (Duration pause = 100ms;; pause = std::min<Duration>(pause * 2, 3s)) {
    try {
      return connect();
    } catch (const std::runtime_error& error) {
      if (!is_connection_limit_error(error.what()) || BootClock::now() >= give_up) throw;
      if (pause == 100ms) log_line("the control database has no connection left, so this run waits for one");
    }
    wait_readable({}, pause);
  }
}

}  // namespace freshet::loader
