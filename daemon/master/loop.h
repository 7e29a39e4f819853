// The master loop. It sleeps until the next slot, retry or lease expiry, a NOTIFY or a signal, and then has
// the master tick. It waits for no worker, and never touches the database itself.
#pragma once

#include <atomic>

#include "master/master.h"
#include "os/wait.h"

namespace freshet {

class Loop {
 public:
  // Takes over the process's signals, so make it before any thread starts.
  Loop();

  // Until SIGTERM or SIGINT. SIGHUP reloads the config. A tick that is under way finishes first, so that no
  // claim is left without its supervisor. Rethrows what a tick could not ride out.
  //
  // systemd hears that the daemon is ready after the first tick, even one that found no database: an outage
  // is for an alert, and a restart would not mend it. Its watchdog is pinged while `healthy`.
  void run(Master& master, const std::function<bool()>& healthy);

  // Whether a tick has ended lately, however it went. For any thread.
  [[nodiscard]] bool making_progress() const;

 private:
  class Running;
  SignalQueue signals_;
  std::atomic<BootClock::time_point> last_tick_{BootClock::now()};
};

}  // namespace freshet
