#include "remote/openlineage/send_events.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "config/compile.h"
#include "control/configs.h"
#include "http/http_client.h"
#include "http/url.h"
#include "os/host.h"
#include "os/wait.h"
#include "remote/openlineage/run_event.h"
#include "supervisor/openlineage_sender.h"
#include "text/messages.h"
#include "text/utf8.h"

namespace freshet::remote {
namespace {

constexpr Duration delivery_timeout = 10s;

// A sender outlives its daemon, and must not keep that daemon's settings for long.
constexpr Duration longest_sender_life = 5min;

// These say that the event is the problem, so sending it again cannot help.
constexpr std::array refusal_statuses{400, 409, 413, 422};

// A receiver may answer 500 for ever to one event, which must not hold up the others for ever.
constexpr int most_server_errors = 10;

class EventSender {
 public:
  explicit EventSender(const Job& job)
      : job_{job},
        token_{job.run.token},
        database_{job.database},
        job_namespace_{environment_variable(openlineage_namespace_variable).value()},
        namer_{job_namespace_, job.config_folder} {}

  void run() {
    const BootClock::time_point end = BootClock::now() + longest_sender_life;
    while (BootClock::now() < end) {
      if (auto event = oldest_openlineage_event(database_, token_)) {
        if (!deliver(*event)) return;
        continue;
      }
      // Whoever has queued an event since the last look has found the queue claimed, and started no sender.
      release_openlineage_queue(database_, token_);
      if (!claim_openlineage_queue(database_, token_)) return;
    }
    release_openlineage_queue(database_, token_);
  }

 private:
  // Returns whether the event has left the queue.
  bool deliver(QueuedRunEvent& event) {
    std::string problem;
    int status =
        500;  // An event that freshet cannot make gets as many tries as one that breaks the receiver.
    try {
      const auto body = encode(event);
      if (!body) return drop(event, "the run is older than the retention of runs");
      const HttpReply reply = post(*body);
      status = reply.status;
      problem = status == 0 ? redact_query_strings(reply.problem) : fmt::format("the reply was {}", status);
    } catch (const ConnectionLost&) {
      throw;
    } catch (const std::exception& error) {
      problem = error.what();
    }
    problem = shorten(to_valid_utf8(problem), 300);
    if (status / 100 == 2) {
      remove_openlineage_event(database_, event, "");
      return true;
    }
    if (status == 500) ++event.server_errors;
    if (std::ranges::count(refusal_statuses, status) > 0 || event.server_errors >= most_server_errors)
      return drop(event, problem);
    postpone_openlineage_event(database_, token_, event, problem);
    return false;
  }

  bool drop(const QueuedRunEvent& event, const std::string& why) {
    remove_openlineage_event(
        database_, event,
        fmt::format("{} of run {}: {}", event_type_for(event.status), to_string(event.run.id), why));
    return true;
  }

  // Nothing if the run has been pruned.
  std::optional<std::string> encode(const QueuedRunEvent& event) {
    const std::vector<RunWithLandings> runs = list_runs_with_landings(database_, {.id = event.run.id});
    if (runs.empty()) return std::nullopt;
    const RunWithLandings& run = runs.front();
    const Config& config = config_with(run.run.load, event);
    const RunDatasets datasets = find_run_datasets(database_, config, namer_, event, run);
    return encode_run_event({job_namespace_, event, run, config.find(run.run.load), datasets});
  }

  // The active config, or else the folder's: `freshet run` needs no active config.
  const Config& config_with(const LoadName& load, const QueuedRunEvent& event) {
    if (event.config && (!active_ || active_->id != ConfigId{*event.config}))
      active_ = read_config(database_, ConfigId{*event.config});
    if (active_ && active_->find(load) != nullptr) return *active_;
    if (!of_folder_) {
      of_folder_.emplace();
      try {
        const ConfigFiles files = read_config_files(job_.config_folder, active_ ? active_->environment : "");
        of_folder_ = compile_config(files, std::nullopt).config.value_or(Config{});
      } catch (const std::exception&) {
        return *of_folder_;  // The event then has only what the database knows.
      }
    }
    return *of_folder_;
  }

  HttpReply post(const std::string& body) {
    HttpRequest request{.method = "POST",
                        .url = environment_variable(openlineage_url_variable).value(),
                        .headers = {{"Content-Type", "application/json"}},
                        .body = body,
                        .timeout = delivery_timeout};
    if (const auto key = environment_variable(openlineage_key_variable))
      request.headers["Authorization"] = "Bearer " + *key;
    return client_.send(request);
  }

  const Job& job_;
  SenderToken token_;
  Database database_;
  std::string job_namespace_;
  DatasetNamer namer_;
  HttpClient client_{TlsSettings{}};
  std::shared_ptr<const ActiveConfig> active_;
  std::optional<Config> of_folder_;
};

}  // namespace

void send_openlineage_events(const Job& job) { EventSender{job}.run(); }

}  // namespace freshet::remote
