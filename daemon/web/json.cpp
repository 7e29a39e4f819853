#include "web/json.h"

#include <nlohmann/json.hpp>

namespace freshet {
namespace {

// A path need not be UTF-8.
std::string written(const auto& plain) {
  return nlohmann::json(plain).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string written(const JsonText& json) { return json.text; }

}  // namespace

std::string json_value(const JsonValue& value) {
  return std::visit([](const auto& held) { return written(held); }, value);
}

// The names are the program's own, and need no escapes.
std::string json_object(const JsonFields& fields) {
  std::string text = "{";
  for (const auto& [name, value] : fields)
    text.append(text.size() > 1 ? ",\"" : "\"").append(name).append("\":").append(json_value(value));
  return text + "}";
}

JsonValue json_instant(std::optional<Instant> instant) {
  return instant ? JsonValue{format_utc(*instant)} : JsonValue{};
}

JsonValue json_text(const std::string& text) { return text.empty() ? JsonValue{} : JsonValue{text}; }

}  // namespace freshet
