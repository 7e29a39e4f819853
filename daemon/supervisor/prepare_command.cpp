#include "supervisor/prepare_command.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "config/model/overloaded.h"
#include "config/model/placeholders.h"
#include "config/yaml/limits.h"
#include "lake/writer_role.h"
#include "supervisor/job_json.h"
#include "supervisor/openlineage_sender.h"
#include "supervisor/reported_outputs.h"
#include "text/messages.h"
#include "text/strings.h"

namespace freshet {
namespace {

// freshet-load inherits the environment, because it needs the lake's keys and whatever a source's driver
// reads. No run gets systemd's variables: it could pose as the daemon, or read the database's password.
Environment inheritable(const Job& job, const Environment& inherited) {
  Environment environment = without_database_env_variables(inherited);
  if (!std::holds_alternative<LoaderTask>(job.task))
    std::erase_if(environment,
                  [](const auto& variable) { return !is_env_variable_inherited(variable.first); });
  for (const char* name : {"NOTIFY_SOCKET", "WATCHDOG_PID", "WATCHDOG_USEC", "CREDENTIALS_DIRECTORY",
                           "JOURNAL_STREAM", openlineage_key_variable, writer_password_variable}) {
    environment.erase(name);
  }
  environment.emplace("PATH", "/usr/local/bin:/usr/bin:/bin");
  return environment;
}

PreparedCommand describe_process(const Job& job, const Command& command, const Environment& inherited) {
  PreparedCommand prepared{
      {.arguments = command.arguments,
       .environment = inheritable(job, inherited),
       .folder = command.workdir.empty() ? job.config_folder : job.config_folder / command.workdir,
       .dies_with_parent = true}};
  if (!fs::is_directory(prepared.process.folder)) {
    throw std::runtime_error{
        fmt::format("its workdir, {}, is not a folder", prepared.process.folder.string())};
  }
  Environment& environment = prepared.process.environment;
  environment["PWD"] = prepared.process.folder;
  auto [variables, secrets] = resolve_secrets(job, inherited);
  for (auto& [name, value] : variables) environment[name] = std::move(value);
  prepared.secrets = std::move(secrets);
  if (std::holds_alternative<LoaderTask>(job.task)) prepared.input = make_memory_file(encode_jobs({job}));
  Environment about_the_run = run_env_variables(job);
  if (std::holds_alternative<Command>(job.task) && job.run.id != RunId{})
    about_the_run.emplace(output_variable, reported_outputs_file_of(job));
  for (auto& [name, value] : about_the_run) {
    if (!command.environment.contains(name)) environment[name] = std::move(value);
  }
  return prepared;
}

}  // namespace

bool is_env_variable_inherited(const std::string& variable) {
  constexpr std::array names{"PATH",
                             "HOME",
                             "USER",
                             "LOGNAME",
                             "TMPDIR",
                             "LANG",
                             "LANGUAGE",
                             "TZ",
                             "TZDIR",
                             "SSL_CERT_FILE",
                             "SSL_CERT_DIR",
                             "CURL_CA_BUNDLE",
                             "REQUESTS_CA_BUNDLE",
                             "NODE_EXTRA_CA_CERTS"};
  constexpr std::array proxies{"http_proxy", "https_proxy", "all_proxy", "no_proxy"};
  return std::ranges::count(names, variable) > 0 || std::ranges::count(proxies, lower_case(variable)) > 0 ||
         variable.starts_with("LC_");
}

Command command_for_job(const Job& job) {
  const auto of_loader = [&job](const LoaderTask& task) {
    Command command{{sibling_program_path("freshet-load")}, task.environment};
    if (job.load != LoadName{}) command.arguments.push_back(job.load.text());  // For people who read `ps`.
    return command;
  };
  return std::visit(
      Overloaded{[](const Command& command) { return command; }, of_loader,
                 [](const DbtTask& task) {
                   return Command{{task.dbt.program}, task.dbt.environment};
                 },
                 [](const auto& /*other*/) -> Command { throw std::logic_error{"this job has no command"}; }},
      job.task);
}

Environment run_env_variables(const Job& job) {
  return {{"FRESHET_LOAD", job.load.text()},
          {"FRESHET_RUN_ID", to_string(job.run.id)},
          {"FRESHET_SLOT", format_utc(job.slot)},
          {"FRESHET_ATTEMPT", std::to_string(job.attempt)},
          {"FRESHET_ORIGIN", to_string(job.origin)},
          {"FRESHET_SLOT_DATE", job.slot_date},
          {"FRESHET_PREVIOUS_SLOT", job.previous_slot ? format_utc(*job.previous_slot) : ""},
          {"FRESHET_LAST_SUCCESS", job.last_success ? format_utc(*job.last_success) : ""}};
}

std::string resolve_secret(const TextWithSecrets::Part& part, const fs::path& config_folder,
                           const Environment& inherited) {
  if (part.source == TextWithSecrets::Source::variable) {
    const auto found = inherited.find(part.text);
    if (found == inherited.end()) {
      throw std::runtime_error{fmt::format("${{env:{}}} is not set in freshet's environment", part.text)};
    }
    return found->second;
  }
  return read_secret_file(config_folder / part.text, limits::text_bytes);
}

ResolvedVariables resolve_secrets(const Job& job, const Environment& inherited) {
  ResolvedVariables resolved;
  const Command command = command_for_job(job);
  for (const auto& [name, text] : command.environment) {
    std::string& value = resolved.variables[name];
    for (const TextWithSecrets::Part& part : text.parts) {
      const bool literal = part.source == TextWithSecrets::Source::literal;
      value += literal ? part.text
                       : resolved.secrets.emplace_back(resolve_secret(part, job.config_folder, inherited));
    }
  }
  return resolved;
}

std::variant<PreparedCommand, Outcome> prepare_command(const Job& job, const Environment& inherited) {
  try {
    const Command command = command_for_job(job);
    PreparedCommand prepared = describe_process(job, command, inherited);
    const std::string& name = command.arguments.at(0);
    const auto program = find_program(name, prepared.process.environment.at("PATH"), prepared.process.folder);
    if (!program) {
      return Outcome{
          RunStatus::failed, exit_not_found,
          fmt::format("the program {} was not found{}", quote(name),
                      name.find('/') == std::string::npos ? " on PATH"
                                                          : " from " + prepared.process.folder.string())};
    }
    prepared.process.program = *program;
    return prepared;
  } catch (const std::runtime_error& error) {
    return Outcome{RunStatus::failed, exit_bad_configuration, error.what()};
  }
}

}  // namespace freshet
