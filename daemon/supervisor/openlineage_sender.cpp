#include "supervisor/openlineage_sender.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "config/model/plain_http.h"
#include "control/openlineage_queue.h"
#include "os/file.h"
#include "os/host.h"
#include "os/process.h"
#include "os/process_tree.h"
#include "supervisor/job_json.h"
#include "text/messages.h"

namespace freshet {
namespace {

constexpr std::size_t longest_receiver_url = 2'048;
constexpr std::size_t longest_job_namespace = 100;
constexpr std::size_t longest_api_key = 8'192;

bool is_visible_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~'; });
}

void check_receiver_url(const std::string& url) {
  const std::string setting = fmt::format("--openlineage-url ({})", openlineage_url_variable);
  const bool is_http = url.starts_with("http://") || url.starts_with("https://");
  const std::size_t start = is_http ? url.find("//") + 2 : 0;
  const std::string authority = url.substr(start, url.find_first_of("/?#", start) - start);
  if (!is_http || authority.empty() || url.size() > longest_receiver_url || !is_visible_ascii(url))
    throw std::invalid_argument{
        fmt::format("{} must be an http or https URL of at most {} characters, such as "
                    "https://catalog.example.org/api/v1/openlineage/lineage",
                    setting, longest_receiver_url)};
  if (authority.find('@') != std::string::npos)
    throw std::invalid_argument{fmt::format("{} must not hold a user or a password; put an API key in {}",
                                            setting, openlineage_key_variable)};
}

void check_api_key(const std::string& url) {
  const auto key = environment_variable(openlineage_key_variable);
  if (!key) return;
  if (key->size() > longest_api_key || !is_visible_ascii(*key))
    throw std::invalid_argument{fmt::format("{} must be at most {} ASCII characters, with no spaces",
                                            openlineage_key_variable, longest_api_key)};
  if (is_plain_http_off_loopback(url) && !url.ends_with(tls_off_suffix))
    throw std::invalid_argument{fmt::format("{} would be sent unencrypted; {}", openlineage_key_variable,
                                            tls_advice_for("--openlineage-url"))};
}

}  // namespace

OpenLineageReceiver make_openlineage_receiver(const std::string& url, const std::string& job_namespace) {
  if (url.empty()) return {};
  check_receiver_url(url);
  check_api_key(url);
  const auto is_allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '_' || c == '-';
  };
  if (job_namespace.size() > longest_job_namespace || !std::ranges::all_of(job_namespace, is_allowed))
    throw std::invalid_argument{
        fmt::format("--openlineage-namespace is {}; write at most {} letters, digits, dots, hyphens or "
                    "underscores",
                    quote(job_namespace), longest_job_namespace)};
  return {url, job_namespace.empty() ? "freshet" : job_namespace};
}

void start_openlineage_sender(Database& database, const OpenLineageReceiver& receiver,
                              const DatabaseAddress& address, const fs::path& config_folder) {
  Job job{.database = address};
  job.config_folder = config_folder;
  job.run.token = new_random_token();
  if (!claim_openlineage_queue(database, SenderToken{job.run.token})) return;

  Environment environment = current_environment();
  environment[openlineage_url_variable] = receiver.url;
  environment[openlineage_namespace_variable] = receiver.job_namespace;
  const FileDescriptor input = make_memory_file(encode_jobs({job}));
  // It gets no standard error, because whoever reads this process's output would wait for it to end. It
  // reports problems in the database.
  spawn({.program = sibling_program_path("freshet-remote"),
         .arguments = {"freshet", std::string{send_events_command}},
         .environment = environment,
         .descriptors = {input.get(), -1, -1}});
}

}  // namespace freshet
