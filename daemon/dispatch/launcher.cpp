#include "dispatch/launcher.h"

#include <spdlog/spdlog.h>

#include "dispatch/supervisor.h"
#include "os/log_subject.h"
#include "os/process_tree.h"

namespace freshet {

std::vector<Launched> Launcher::launch(Database& database, const Contract& contract, const Revision& revision,
                                       Instant now, const std::vector<LaunchRequest>& requests) const {
  std::vector<Claim> claims;
  claims.reserve(requests.size());
  for (const auto& [load, version, start] : requests) {
    const auto retry_after =
        start.origin == Origin::run ? std::nullopt : contract.retry.backoff_after(start.attempt);
    claims.push_back({load, version, start, retry_after, new_mark()});
  }
  const BootClock::time_point claim_sent = BootClock::now();
  const auto grants = claim_locks(database, {contract, revision, address_.state_dir, now}, claims);

  // A run keeps the folder that it started in, even if a link to it is swapped meanwhile.
  std::error_code missing;
  const fs::path resolved = fs::canonical(config_folder_, missing);
  const fs::path& folder = missing ? config_folder_ : resolved;

  std::vector<Launched> launched;
  for (std::size_t index = 0; index < claims.size(); ++index) {
    const auto& granted = grants.at(index);
    const Load& load = *claims[index].load;
    const Start& start = claims[index].start;
    if (!granted || !load.work) continue;
    launched.push_back({load.name, granted->key});
    const LogSubject about{load.name.text(), number_of(granted->key.id)};
    try {
      launched.back().supervisor = start_supervisor({.database = address_,
                                                     .config_folder = folder,
                                                     .load = load.name,
                                                     .run = granted->key,
                                                     .slot = granted->slot,
                                                     .attempt = start.attempt,
                                                     .origin = start.origin,
                                                     .command = std::get<Command>(*load.work),
                                                     .lease = contract.lease,
                                                     .claim_sent = claim_sent,
                                                     .timeout = load.timeout,
                                                     .kill_after = load.kill_after,
                                                     .max_log_bytes = load.max_log_bytes,
                                                     .memory_limit_bytes = load.memory_limit_bytes});
      spdlog::info("{} run {} started: {}", load.name.text(), to_string(granted->key.id), start.reason);
    } catch (const std::system_error& error) {
      const Outcome failed{RunStatus::failed, std::nullopt,
                           std::string{"its supervisor could not start: "} + error.what()};
      static_cast<void>(finish_run(database, granted->key, failed, 0s));
    }
  }
  return launched;
}

}  // namespace freshet
