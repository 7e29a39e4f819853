// Starts the process that sends the queued OpenLineage events. It is a freshet-remote, so the daemon needs no
// libcurl, and neither a run nor a shutdown ever waits for the receiver.
#pragma once

#include <string>
#include <string_view>

#include "database/database.h"

namespace freshet {

// The argument that makes freshet-remote send events.
inline constexpr std::string_view send_events_command = "send-openlineage-events";

inline constexpr const char* openlineage_url_variable = "FRESHET_OPENLINEAGE_URL";
inline constexpr const char* openlineage_namespace_variable = "FRESHET_OPENLINEAGE_NAMESPACE";
inline constexpr const char* openlineage_key_variable = "FRESHET_OPENLINEAGE_API_KEY";

struct OpenLineageReceiver {
  std::string url;  // Empty if this host sends no events.
  std::string job_namespace;
};

// Applies the default namespace. Throws std::invalid_argument, which quotes neither the URL nor the API key.
OpenLineageReceiver make_openlineage_receiver(const std::string& url, const std::string& job_namespace);

// Does nothing unless it can claim the queue. It does not wait for the sender.
void start_openlineage_sender(Database& database, const OpenLineageReceiver& receiver,
                              const DatabaseAddress& address, const fs::path& config_folder);

}  // namespace freshet
