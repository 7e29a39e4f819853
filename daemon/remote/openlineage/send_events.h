// Sends the queued OpenLineage events, oldest first. supervisor/openlineage_sender.h starts this process.
#pragma once

#include "supervisor/job.h"

namespace freshet::remote {

// The job gives the database, the config folder, and the token that has claimed the queue. Returns when the
// queue is empty or a delivery has failed, and after five minutes at the latest.
void send_openlineage_events(const Job& job);

}  // namespace freshet::remote
