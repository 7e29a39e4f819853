#include "cli/export/yaml_document.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "text/strings.h"

namespace freshet::cli {
namespace {

bool needs_no_yaml_quotes(const std::string& text) {
  const auto is_word_character = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.'; };
  return !text.empty() && std::isalpha(static_cast<unsigned char>(text.front())) != 0 &&
         std::ranges::all_of(text, is_word_character) &&
         !contains_ignoring_case({"true", "false", "yes", "no", "on", "off", "y", "n", "null"}, text);
}

// JSON's quoting is also YAML's, but YAML refuses some characters that JSON allows, or reads them as line
// breaks.
std::string yaml_scalar(const Json& value) {
  if (value.is_string() && needs_no_yaml_quotes(value.get<std::string>())) return value.get<std::string>();
  std::string text = replace_all(dump_json(value), "\x7F", "\\x7F");
  for (int code = 0x80; code <= 0x9F; ++code)
    text = replace_all(text, std::string{'\xC2', static_cast<char>(code)}, fmt::format("\\x{:X}", code));
  text = replace_all(replace_all(text, "\xE2\x80\xA8", "\\u2028"), "\xE2\x80\xA9", "\\u2029");
  return replace_all(replace_all(text, "\xEF\xBF\xBE", "\\uFFFE"), "\xEF\xBF\xBF", "\\uFFFF");
}

// The caller has written the indentation of the first line.
// NOLINTNEXTLINE(misc-no-recursion): the exports are only a few levels deep.
void append_yaml_block(std::string& out, const Json& block, const std::string& indent) {
  bool is_first = true;
  for (const auto& entry : block.items()) {
    if (!std::exchange(is_first, false)) out += indent;
    out += block.is_array() ? "-" : yaml_scalar(entry.key()) + ":";
    if (!entry.value().is_structured() || entry.value().empty()) {
      out += " " + yaml_scalar(entry.value()) + "\n";
      continue;
    }
    out += block.is_array() ? " " : "\n  " + indent;
    append_yaml_block(out, entry.value(), indent + "  ");
  }
}

}  // namespace

std::string to_yaml_document(const Json& document) {
  std::string text;
  append_yaml_block(text, document, "");
  return text;
}

void set_unless_empty(Json& object, const char* key, Json value) {
  const bool is_empty = value.is_string() ? value.get_ref<const std::string&>().empty() : value.empty();
  if (!is_empty) object[key] = std::move(value);
}

}  // namespace freshet::cli
