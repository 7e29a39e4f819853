#include <CLI/CLI.hpp>

#include "cli/command.h"
#include "cli/output/log_format.h"
#include "config/keys/scalars.h"
#include "supervisor/openlineage_sender.h"
#include "text/messages.h"
#include "text/spelling.h"
#include "text/strings.h"

namespace freshet::cli {
namespace {

constexpr const char* introduction =
    "freshet starts data loads on time, and says when a table is older than was promised.";

constexpr const char* first_steps = R"(Examples:
  freshet init config/              write a first config folder
  freshet validate config/          check a config folder
  freshet daemon --config config/   run it, on a private Postgres
  freshet status                    how fresh is every load?
  freshet age Sales_Salesforce      how old is its data?
  freshet explain Sales_Salesforce  why is it not running?
  freshet logs Sales_Salesforce     what did its last run say?

Exit codes: 0 success, 1 the answer is no (invalid, stale, run failed), 2 a wrong call.
`freshet COMMAND --help` has examples for each command.)";

constexpr const char* host_flags_note =
    "\n\n--config, --environment, --database, --state-dir and --lake go with any command: see `freshet "
    "--help`.";

void declare_host_settings(CLI::App& app, HostSettings& host) {
  Flags flags{app};
  flags.setting("--config", "FRESHET_CONFIG", "PATH", host.config,
                "The config folder, or its scheduler file");
  flags.setting("--environment", "FRESHET_ENVIRONMENT", "NAME", host.environment,
                "Applies _Scheduler.NAME.yml over the scheduler file. Default: the control database's");
  flags.setting("--database", "FRESHET_DATABASE", "URL", host.database,
                "A Postgres URL. Default: a private Postgres in the state folder");
  flags.setting("--password-file", "FRESHET_PASSWORD_FILE", "FILE", host.password_file,
                "Holds the password for --database");
  flags.setting("--state-dir", "FRESHET_STATE_DIR", "DIR", host.state_dir,
                "Holds logs. Default: ~/.local/state/freshet; for root, /var/lib/freshet");
  flags.setting("--lake", "FRESHET_LAKE", "DIR", host.lake,
                "Holds the lake's files. Default: lake/ in the state folder");
  flags.setting("--openlineage-url", openlineage_url_variable, "URL", host.openlineage_url,
                "Each run's OpenLineage events are posted there. Default: none are sent");
  flags.setting("--openlineage-namespace", openlineage_namespace_variable, "NAME", host.openlineage_namespace,
                "Names this installation in those events. Default: freshet");
  flags.choice("--log-format", host.log_format, {"text", "json"},
               "The format of the lines on standard error");
  app.get_option("--log-format")->envname("FRESHET_LOG_FORMAT");
}

CommandInfo describe(const CLI::App& app, const CommandHelp& help) {
  CommandInfo command{help.name, help.summary, help.examples};
  for (const CLI::Option* option : app.get_options()) {
    if (option == app.get_help_ptr() && app.get_parent() != nullptr) continue;
    const std::string type =
        option->get_type_size() == 0 || option->get_expected() == 0 ? "" : option->get_type_name();
    command.flags.push_back({CLI::detail::split(option->get_name(option->get_positional(), true), ','),
                             type.starts_with(':') ? type.substr(1) : type, option->get_envname(),
                             option->get_description()});
  }
  return command;
}

ProgramInfo describe(const CLI::App& app, const std::vector<CommandPtr>& commands) {
  ProgramInfo program_info{FRESHET_VERSION, describe(app, CommandHelp{"freshet", introduction})};
  for (const CommandPtr& command : commands) {
    const CommandHelp help = command->help();
    program_info.commands.push_back(describe(*app.get_subcommand(help.name), help));
  }
  return program_info;
}

[[noreturn]] void refuse(const CLI::App& app, const CLI::ParseError& error,
                         const std::vector<CommandPtr>& commands) {
  if (const auto chosen = app.get_subcommands(); !chosen.empty()) {
    // CLI11 would quote every argument that is left over, and after a misspelt --database one is the
    // password.
    const auto extra = app.remaining(true);
    const std::string problem =
        extra.empty()
            ? error.what()
            : "unexpected argument " + quote(extra.front().substr(0, extra.front().find_first_of("=:")));
    throw std::invalid_argument{problem + "; see `freshet " + chosen.front()->get_name() + " --help`"};
  }
  if (app.remaining().empty())
    throw std::invalid_argument{std::string{error.what()} + "; see `freshet --help`"};
  std::vector<std::string> names;
  names.reserve(commands.size());
  for (const CommandPtr& command : commands) names.push_back(command->help().name);
  const std::string word = app.remaining().front().substr(0, app.remaining().front().find_first_of("=:"));
  const auto nearest = nearest_spelling(word, names);
  throw std::invalid_argument{quote(word) + " is not a command; " +
                              (nearest ? "did you mean " + *nearest + "?" : "see `freshet --help`")};
}

}  // namespace

void Flags::argument(const char* name, std::string& value, const char* help) {
  app_.add_option(name, value, help)->type_name("")->required();
}

void Flags::optional_argument(const char* name, std::string& value, const char* help) {
  app_.add_option(name, value, help)->type_name("");
}

void Flags::other_arguments(const char* name, std::vector<std::string>& values, const char* help) {
  // One by one: given a vector, CLI11 would split an argument that is in square brackets.
  for (std::size_t index = 0; index < 3; ++index) {
    const auto add = [&values](const std::string& value) { values.push_back(value); };
    app_.add_option_function<std::string>(name + std::to_string(index + 1), add, index == 0 ? help : "")
        ->type_name("");
  }
}

void Flags::repeated_option(const char* name, const char* placeholder, std::vector<std::string>& values,
                            const char* help) {
  app_.add_option(name, values, help)->type_name(placeholder)->allow_extra_args(false);
}

void Flags::flag(const char* names, bool& value, const char* help) { app_.add_flag(names, value, help); }

void Flags::option(const char* name, const char* placeholder, std::string& value, const char* help) {
  app_.add_option(name, value, help)->type_name(placeholder);
}

void Flags::setting(const char* name, const char* variable, const char* placeholder, std::string& value,
                    const char* help) {
  app_.add_option(name, value, help)->type_name(placeholder)->envname(variable);
}

void Flags::count(const char* names, std::int64_t& value, std::int64_t most, const char* help) {
  app_.add_option(names, value, help)
      ->type_name("N")
      ->check(CLI::Range(std::int64_t{1}, most).description(""));
}

void Flags::choice(const char* name, std::string& value, const std::vector<std::string>& choices,
                   const char* help) {
  app_.add_option(name, value, help)
      ->type_name("")
      ->check(CLI::IsMember(choices))
      ->required(*name != '-' && value.empty());
}

ExitCode run_command_line(const std::vector<std::string>& arguments) {
  CLI::App app{introduction, "freshet"};
  app.set_version_flag("--version", "freshet " FRESHET_VERSION);
  app.require_subcommand(1)->fallthrough()->footer(first_steps);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  HostSettings host{load_environment_file()};
  declare_host_settings(app, host);

  std::vector<CommandPtr> commands;
  for (const auto make :
       {init_command,     validate_command, plan_command,   try_command,     diff_command,   forecast_command,
        stagger_command,  schema_command,   daemon_command, monitor_command, page_command,   status_command,
        explain_command,  age_command,      runs_command,   logs_command,    report_command, history_command,
        drift_command,    doctor_command,   lake_command,   export_command,  run_command,    trigger_command,
        backfill_command, mark_command,     cancel_command, pause_command,   resume_command, unlock_command,
        drain_command,    reload_command,   sync_command,   migrate_command, db_command}) {
    commands.push_back(make());
  }
  commands.push_back(generate_command([&] { return describe(app, commands); }));

  Command* chosen = nullptr;
  for (const CommandPtr& command : commands) {
    const CommandHelp help = command->help();
    CLI::App& subcommand = *app.add_subcommand(help.name, help.summary);
    subcommand.group("Commands")->footer("Examples:\n" + help.examples + host_flags_note);
    subcommand.require_subcommand(0, 0)->callback([&chosen, &command] { chosen = command.get(); });
    Flags flags{subcommand};
    command->declare(flags);
  }

  if (arguments.empty()) {
    std::cerr << app.help();
    return ExitCode::usage_error;
  }
  try {
    app.parse(std::vector<std::string>{arguments.rbegin(), arguments.rend()});
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
    return ExitCode::ok;
  } catch (const CLI::ParseError& error) {
    refuse(app, error, commands);
  }
  if (!host.environment.empty() &&
      (!is_valid_name(host.environment) || host.environment.size() > limits::name_bytes))
    throw std::invalid_argument{"--environment is " + quote(host.environment) +
                                "; write a name such as staging"};
  if (chosen->is_service()) set_log_format(LogFormat::text);
  if (host.log_format == "json") set_log_format(LogFormat::json);
  return chosen->run(host);
}

}  // namespace freshet::cli
