#include "master/openlineage_poller.h"

#include <spdlog/spdlog.h>

#include "text/messages.h"

namespace freshet {
namespace {

// However many runs start and end, at most one sender starts in this time.
constexpr Duration time_between_senders = 500ms;

}  // namespace

void OpenLineagePoller::keep_queue_on(Database& database) {
  if (receiver_.url.empty() || BootClock::now() < next_renewal_) return;
  turn_openlineage_queue_on(database);
  next_renewal_ = BootClock::now() + 1min;
}

Instant OpenLineagePoller::start_sender_if_due(Database& database, Instant now) {
  if (receiver_.url.empty()) return Instant::max();
  if (BootClock::now() < next_poll_) return now + time_between_senders;
  next_poll_ = BootClock::now() + time_between_senders;

  const OpenLineageQueueState state = read_openlineage_queue(database);
  log_changes(state);
  if (state.queued == 0) return Instant::max();
  start_openlineage_sender(database, receiver_, address_, config_folder_);
  return now + 2 * time_between_senders;
}

void OpenLineagePoller::log_changes(const OpenLineageQueueState& state) {
  const OpenLineageQueueState last =
      std::exchange(last_state_, state).value_or(OpenLineageQueueState{.refused = state.refused});
  if (state.refused > last.refused)
    spdlog::warn("dropped {}; the last was {}",
                 count_with_noun(static_cast<std::size_t>(state.refused - last.refused), "OpenLineage event"),
                 state.last_refusal);
  // Only the start of an outage is logged, because the text of a problem can differ at each try.
  if (state.problem.empty() == last.problem.empty()) return;
  if (state.problem.empty()) {
    spdlog::info("OpenLineage events are being sent again");
  } else {
    spdlog::warn("OpenLineage events wait in the queue, and loads carry on: {}", state.problem);
  }
}

}  // namespace freshet
