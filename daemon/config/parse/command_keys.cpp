#include "config/parse/command_keys.h"

#include <fmt/core.h>

#include <algorithm>

#include "config/model/dbt_load.h"
#include "config/model/placeholders.h"
#include "config/model/shell_line.h"
#include "config/yaml/to_yaml.h"
#include "text/strings.h"

namespace freshet {
namespace {

// No message here may quote a value of `command:` or `env:`: errors are logged, and it may be a password.
void refuse_password(const Value& value) {
  value.error(
      fmt::format("{} holds a literal password", value.name()),
      "give it in env: as ${env:NAME} or ${file:PATH}; and change it, if this file was ever committed");
}

std::optional<std::string> read_argument(const Value& value) {
  auto text = value.text(R"(./load.sh, or "null" in quotes)");
  if (text && holds_literal_password(*text)) refuse_password(value);
  if (text && has_secret_reference(*text)) {
    value.error("a secret cannot be part of command, where every user of the host could see it",
                "put it under env:, and let the command read that variable");
  }
  return text;
}

std::vector<std::string> read_arguments(const Value& value) {
  std::vector<std::string> arguments;
  bool complete = true;
  for (const Value& entry : value.one_or_list()) {
    const auto argument = read_argument(entry);
    complete = complete && argument;
    if (!argument) continue;
    if (!arguments.empty() && arguments.back() == "--password" && !argument->starts_with('-'))
      refuse_password(entry);
    arguments.push_back(*argument);
  }
  if (complete && (arguments.empty() || trim(arguments.front()).empty())) {
    value.error("command is empty", "give a line for /bin/sh, or a list such as [python3, load.py]");
  }
  return value.is_list() || arguments.empty() ? arguments : shell_argv_for_line(arguments.front());
}

std::optional<TextWithSecrets> read_variable(const Value& value) {
  if (!is_variable_name(value.name())) {
    value.error_at_key("this is not the name of an environment variable",
                       "write NAME: value, with letters, digits and _");
    return std::nullopt;
  }
  if (std::ranges::count(reserved_variable_names, value.name()) > 0) {
    value.error_at_key(value.name() + " is set by freshet for every run", "choose another name");
  }
  const auto text = value.text(R"("" or ${env:NAME})");
  if (!text) return std::nullopt;
  auto parsed = parse_secret_text(*text);
  if (!parsed) {
    value.error(value.name() + " has a broken secret reference", "write ${env:NAME} or ${file:PATH}");
    return std::nullopt;
  }
  const bool all_literal = !text->empty() && !has_secret_reference(*text);
  if ((all_literal && is_credential_name(value.name()) && !is_boolean_or_number(*text)) ||
      holds_literal_password(*text)) {
    refuse_password(value);
  } else if (all_literal && text->find("${") != std::string::npos) {
    value.warning(value.name() + " holds ${...}, which is passed on as it is",
                  "to read a variable, write ${env:NAME}");
  }
  return parsed;
}

std::string show_arguments(const std::vector<std::string>& arguments) {
  if (auto line = shell_line_of(arguments)) return *line;
  std::vector<std::string> shown = arguments;
  for (std::string& argument : shown) {
    if (argument.empty() || argument.find_first_of(" ,'") != std::string::npos) argument = to_yaml(argument);
  }
  return "[" + join(shown) + "]";
}

}  // namespace

template <typename Kind>
Key<Kind> environment_key() {
  return custom_key<Kind>("env", types::user_keyed_mapping(types::any_scalar_type()),
                          "Environment variables for the command or for dbt. Write a secret as `${env:NAME}` "
                          "or `${file:PATH}`")
      .read_by([](const Value& value, Kind& work) {
        for (const Value& variable : value.named_entries()) {
          if (auto text = read_variable(variable))
            work.environment.emplace(variable.name(), std::move(*text));
        }
        return true;
      })
      .expanded_by([](const Kind& work, const std::string& path, SettingsByKeyPath& settings) {
        for (const auto& [name, value] : work.environment)
          settings.emplace(fmt::format("{}.{}", path, name), format_with_secret_references(value));
      });
}

template Key<DbtLoad> environment_key();

const KeyTable<Command>& key_table_for(const Command& /*kind*/) {
  static const ValueType<types::Texts> arguments{
      types::any_of_types({types::any_text_type(), types::list_of(types::any_scalar_type(), 1)}),
      read_arguments, show_arguments};
  static const KeyTable<Command> keys{{
      key("command", &Command::arguments, arguments,
          "The program to run: one line for the shell, or a list of arguments")
          .required("[python3, load.py]"),
      environment_key<Command>(),
      key("workdir", &Command::workdir, types::text("scripts"),
          "The folder in which the command runs, relative to the config folder")
          .by_default("the config folder"),
  }};
  return keys;
}

}  // namespace freshet
