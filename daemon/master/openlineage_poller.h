// The daemon's part in sending OpenLineage events: it keeps the queue turned on, starts a sender when events
// wait, and logs what the sender has reported. With no receiver, it does nothing.
#pragma once

#include <optional>

#include "control/openlineage_queue.h"
#include "os/wait.h"
#include "supervisor/openlineage_sender.h"

namespace freshet {

class OpenLineagePoller {
 public:
  OpenLineagePoller(OpenLineageReceiver receiver, DatabaseAddress address, fs::path config_folder)
      : receiver_{std::move(receiver)},
        address_{std::move(address)},
        config_folder_{std::move(config_folder)} {}

  // Call it before any run starts or ends, so that the first runs have their events too.
  void keep_queue_on(Database& database);

  // Returns when to call it again, if nothing changes.
  Instant start_sender_if_due(Database& database, Instant now);

 private:
  void log_changes(const OpenLineageQueueState& state);

  OpenLineageReceiver receiver_;
  DatabaseAddress address_;
  fs::path config_folder_;
  BootClock::time_point next_renewal_;
  BootClock::time_point next_poll_;
  std::optional<OpenLineageQueueState> last_state_;
};

}  // namespace freshet
