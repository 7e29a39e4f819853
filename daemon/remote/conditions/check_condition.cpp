#include "remote/conditions/check_condition.h"

#include <fmt/format.h>

#include <algorithm>

#include "config/model/overloaded.h"
#include "config/model/placeholders.h"
#include "config/model/plain_http.h"
#include "http/http_client.h"
#include "http/url.h"
#include "os/host.h"
#include "remote/conditions/short_process.h"
#include "store/glob.h"
#include "supervisor/prepare_command.h"
#include "supervisor/redactor.h"
#include "text/messages.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace freshet::remote {
namespace {

using enum ConditionStatus;

// A file that has changed more recently may still be being written.
constexpr Duration time_to_settle = 2s;

class ConditionCheck {
 public:
  explicit ConditionCheck(const Job& job) : job_{job} {}

  ConditionOutcome run() {
    ConditionOutcome outcome;
    try {
      outcome = std::visit([this](const auto& task) { return this->check(task); }, job_.task);
    } catch (const std::exception& error) {
      outcome = {cannot_check, error.what()};
    }
    Redactor redactor{secrets_};
    std::string detail = redactor.feed(outcome.detail);
    detail += redactor.finish();
    const std::vector<std::string> lines = split(trim(detail), '\n');
    outcome.detail = lines.empty() ? "" : shorten(to_valid_utf8(lines.back()), 300);
    if (outcome.is_login_refused)
      outcome.detail += fmt::format("; to keep the account from being locked, the next check is after {}",
                                    format_duration(wait_after_refused_login));
    return outcome;
  }

  std::string expand(const std::string& text) {
    std::string expanded;
    for (const TemplatePart& part : split_at_placeholders(text)) {
      if (part.kind == TemplatePart::Kind::secret) {
        const TextWithSecrets reference = parse_secret_text(part.text).value();
        expanded += secrets_.emplace_back(
            resolve_secret(reference.parts.front(), job_.config_folder, current_environment()));
      } else {
        expanded +=
            part.kind == TemplatePart::Kind::run_variable ? run_env_variables(job_).at(part.text) : part.text;
      }
    }
    return expanded;
  }

 private:
  // Such a file cannot have been read for an earlier slot, even if it arrived before that slot ran.
  bool is_only_for_this_slot(const std::string& glob) {
    if (!job_.previous_slot) return false;
    Job previous = job_;
    previous.slot = *job_.previous_slot;
    previous.slot_date = format_date(Date{Zone::named(job_.zone).value_or(Zone{}).local(previous.slot)});
    previous.previous_slot.reset();
    return ConditionCheck{previous}.expand(glob) != expand(glob);
  }

  ConditionOutcome check(const FileCondition& condition) {
    // A folder whose name depends on the slot may still be to come. The folder above it must exist.
    const std::string& glob = condition.glob;
    const std::size_t end_of_folder = glob.rfind('/', glob.find_first_of("*?[$")) + 1;
    const std::string given_folder = glob.substr(0, end_of_folder);
    const fs::path folder =
        is_on_s3(given_folder) ? fs::path{given_folder} : job_.config_folder / given_folder;
    if (!is_on_s3(folder) && !fs::is_directory(folder))
      return {cannot_check, folder.string() + " is not a folder"};

    std::vector<MatchingFile> files = find_matching_files(folder, expand(glob.substr(end_of_folder)));
    if (files.empty()) return {not_yet, "no file matches"};
    if (!is_only_for_this_slot(glob))
      std::erase_if(files, [this](const MatchingFile& file) { return file.modified <= job_.last_success; });
    if (files.empty()) return {not_yet, "no matching file is newer than the last success"};
    const MatchingFile& oldest = *std::ranges::min_element(files, {}, &MatchingFile::modified);
    if (oldest.modified > host_now() + 1min)
      return {cannot_check, "the time of " + oldest.name + " is in the future"};
    if (oldest.modified > host_now() - time_to_settle)
      return {not_yet, oldest.name + " is still being written"};
    return {met, oldest.name};
  }

  ConditionOutcome check(const HttpCondition& condition) {
    HttpRequest request{.url = expand(condition.url), .timeout = job_.timeout};
    request.stream = [](std::string_view /*body*/) { return false; };
    const auto url = Url::parse(request.url);
    if (!url) return {cannot_check, "that is not an http or https URL"};
    // A secret that is only the service's address is no credential.
    const bool url_has_credentials = !secrets_.empty() && !url->possible_secrets().empty();
    const std::size_t secrets_in_url = secrets_.size();
    for (const auto& [name, value] : condition.headers) request.headers[name] = expand(value);
    if ((url_has_credentials || secrets_.size() > secrets_in_url) &&
        is_plain_http_off_loopback(request.url) && !request.url.ends_with(tls_off_suffix))
      return {cannot_check, "the request would send credentials unencrypted; " + tls_advice_for("the URL")};

    const HttpReply reply = HttpClient{TlsSettings{}}.send(request);
    if (reply.status == 0) return {cannot_check, reply.problem};
    const std::string detail = fmt::format("the reply was {}", reply.status);
    // Accepted, Not Found, Conflict, Locked and Too Early are the usual ways to say "not yet".
    if (std::ranges::count(std::array{202, 404, 409, 423, 425}, reply.status) > 0) return {not_yet, detail};
    return {reply.is_success() ? met : cannot_check, detail};
  }

  // As with `test` and `grep`, 1 means no, and a higher exit code is an error.
  ConditionOutcome check(const Command& /*command*/) {
    const auto result = run_process(job_);
    if (!result) return timed_out_condition_outcome(job_);
    if (result->exit_code == 0 || result->exit_code == 1)
      return {result->exit_code == 0 ? met : not_yet, result->last_line};
    return {cannot_check, fmt::format("exit code {}{}{}", result->exit_code,
                                      result->last_line.empty() ? "" : ": ", result->last_line)};
  }

  ConditionOutcome check(const LoaderTask& task) {
    Job job = job_;
    job.loader().arguments.at(1) = expand(task.arguments.at(1));
    const auto result = run_process(job);
    if (!result) return timed_out_condition_outcome(job_);
    if (result->exit_code != 0)
      return {cannot_check, replace_all(result->last_line, "freshet: ", ""),
              result->exit_code == exit_login_refused};
    return {result->last_line == "true" ? met : not_yet};
  }

  template <typename OtherTask>
  static ConditionOutcome check(const OtherTask& /*task*/) {
    throw std::logic_error{"an http load is not a condition"};
  }

  static std::optional<TimedProcessResult> run_process(const Job& job) {
    auto prepared = prepare_command(job, current_environment());
    if (const auto* failure = std::get_if<Outcome>(&prepared)) throw std::runtime_error{failure->reason};
    return run_process_with_timeout(std::get<PreparedCommand>(std::move(prepared)), job.timeout);
  }

  const Job& job_;
  std::vector<std::string> secrets_;
};

}  // namespace

ConditionOutcome check_condition(const Job& job) { return ConditionCheck{job}.run(); }

ConditionOutcome timed_out_condition_outcome(const Job& job) {
  return {cannot_check, "the check did not end within " + format_duration(job.timeout)};
}

std::string condition_deduplication_key(const Job& job) {
  const auto* task = std::get_if<LoaderTask>(&job.task);
  if (task == nullptr) return "";
  return join({task->arguments.at(0), format_with_secret_references(task->environment.at(source_variable)),
               format_duration(job.timeout), ConditionCheck{job}.expand(task->arguments.at(1))},
              "\n");
}

}  // namespace freshet::remote
