#include "contract/secrets.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "contract/spelling.h"

namespace freshet {
namespace {

constexpr std::string_view variable_opening = "${env:";
constexpr std::string_view file_opening = "${file:";
constexpr auto npos = std::string_view::npos;

std::size_t find_reference(std::string_view text) {
  return std::min(text.find(variable_opening), text.find(file_opening));
}

// Leaves out the shell's expansions, format placeholders, and a value that is absent.
bool starts_a_literal(std::string_view value) {
  value.remove_prefix(std::min(value.find_first_not_of("\"'\\"), value.size()));
  return !value.empty() && std::string_view{"$`%?{;&@) \n"}.find(value.front()) == npos;
}

bool has_password_in_url(std::string_view text) {
  for (auto scheme = text.find("://"); scheme != npos; scheme = text.find("://")) {
    text.remove_prefix(scheme + 3);
    std::string_view user = text.substr(0, text.find_first_of("/ \n"));
    if (user.find('@') == npos) continue;
    user = user.substr(0, user.rfind('@'));
    if (user.starts_with("${")) user.remove_prefix(std::min(user.find('}'), user.size()));
    if (const auto colon = user.find(':'); colon != npos && starts_a_literal(user.substr(colon + 1)))
      return true;
  }
  return false;
}

bool has_password_setting(std::string_view text) {
  const std::string lowered = lower_case(text);
  // ODBC's "PWD=" counts only after a semicolon: alone, it is the shell's working directory.
  for (const std::string_view key : {"password=", "passwd=", ";pwd=", "mysql_pwd="}) {
    for (auto at = lowered.find(key); at != npos; at = lowered.find(key, at + 1)) {
      if (starts_a_literal(text.substr(at + key.size()))) return true;
    }
  }
  return false;
}

}  // namespace

std::optional<SecretText> parse_secret_text(std::string_view text) {
  using Source = SecretText::Source;
  SecretText parsed;
  for (auto start = find_reference(text); start != npos; start = find_reference(text)) {
    if (start > 0) parsed.parts.push_back({Source::literal, std::string{text.substr(0, start)}});
    const bool variable = text.substr(start).starts_with(variable_opening);
    text.remove_prefix(start + (variable ? variable_opening : file_opening).size());
    const std::string_view name = text.substr(0, text.find('}'));
    if (name.size() == text.size() || name.empty() || (variable && !is_variable_name(name)))
      return std::nullopt;
    parsed.parts.push_back({variable ? Source::variable : Source::file, std::string{name}});
    text.remove_prefix(name.size() + 1);
  }
  if (!text.empty()) parsed.parts.push_back({Source::literal, std::string{text}});
  return parsed;
}

bool mentions_secret(std::string_view text) {
  for (auto start = find_reference(text); start != npos; start = find_reference(text)) {
    text.remove_prefix(text.find(':', start) + 1);
    if (!text.empty() && std::string_view{"-=+?$ 0123456789"}.find(text.front()) == npos) return true;
  }
  return false;
}

bool names_a_credential(std::string_view name) {
  constexpr std::array<std::string_view, 10> endings{
      "password", "passwd", "passphrase", "_pwd",       "_pass",
      "secret",   "token",  "api_key",    "secret_key", "secret_access_key"};
  const std::string lowered = lower_case(name);
  return std::ranges::any_of(endings, [&](std::string_view ending) { return lowered.ends_with(ending); });
}

bool holds_literal_password(std::string_view text) {
  return has_password_in_url(text) || has_password_setting(text);
}

bool is_variable_name(std::string_view name) {
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name.front())) == 0 &&
         std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

}  // namespace freshet
