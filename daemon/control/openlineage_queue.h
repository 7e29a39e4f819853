// The OpenLineage events that wait to be sent. A trigger on freshet.runs adds them. One sender at a time
// takes them, oldest first, so that a run's end never arrives before its start.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "control/locks.h"
#include "database/database.h"

namespace freshet {

struct OpenLineageQueueState {
  std::int64_t queued = 0;
  std::int64_t sent = 0;
  std::int64_t refused = 0;
  std::int64_t overflowed = 0;
  std::string problem;  // Why the oldest event has not been delivered. Empty if nothing has failed.
  std::string last_refusal;
};

// All zero while the queue is off.
OpenLineageQueueState read_openlineage_queue(Database& database);

// From now on every run queues its events, whichever host starts or ends it.
void turn_openlineage_queue_on(Database& database);

// Turns the queue off and empties it, if no host has turned it on for an hour.
void prune_openlineage_queue(Database& database);

// The right to send, which lasts for half a minute after its last use.
enum class SenderToken : std::int64_t {};

// False if the queue is empty, another sender is at work, or the wait after a failure has not ended.
bool claim_openlineage_queue(Database& database, SenderToken sender);
void release_openlineage_queue(Database& database, SenderToken sender);

struct QueuedRunEvent {
  std::int64_t id = 0;
  RunIdAndToken run;
  RunStatus status = RunStatus::running;
  Instant at;
  std::optional<int> exit_code;
  bool is_partial = false;  // The run was asked for only some entities.
  int server_errors = 0;
  std::optional<std::int64_t> config;  // The id of the config that is active now.
  // The tables whose age the run has recorded, each with the rows that the run has reported for it.
  std::map<std::string, std::optional<std::int64_t>> written;
};

// Nothing if the queue is empty, or another sender has taken over. The event stays in the queue.
std::optional<QueuedRunEvent> oldest_openlineage_event(Database& database, SenderToken sender);

// Takes the event out of the queue. `refusal` is empty if the receiver has accepted it.
void remove_openlineage_event(Database& database, const QueuedRunEvent& event, const std::string& refusal);

// Keeps the event, and releases the queue after a wait that doubles from a second to a minute.
void postpone_openlineage_event(Database& database, SenderToken sender, const QueuedRunEvent& event,
                                const std::string& problem);

}  // namespace freshet
