#include "cli/json_list.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace freshet::cli {

JsonValue json_instant(std::optional<Instant> instant) {
  return instant ? JsonValue{format_utc(*instant)} : JsonValue{};
}

JsonValue json_text(const std::string& text) { return text.empty() ? JsonValue{} : JsonValue{text}; }

std::string json_object(const JsonFields& fields) {
  using Json = nlohmann::ordered_json;
  Json object;
  for (const auto& [name, value] : fields)
    object[name] = std::visit([](const auto& plain) { return Json(plain); }, value);
  // A path need not be UTF-8.
  return object.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void JsonList::add(const JsonFields& fields) {
  fmt::print("{}\n  {}", std::exchange(empty_, false) ? "[" : ",", json_object(fields));
}

void JsonList::finish(const char* then) const { fmt::print("{}]{}", empty_ ? "[" : "\n", then); }

JsonReport::JsonReport(const JsonFields& fields) {
  std::string object = json_object(fields);
  object.pop_back();
  fmt::print("{}", object);
}

JsonList& JsonReport::list(const char* name) {
  if (open_) open_->finish("");
  fmt::print(",\n\"{}\":", name);
  return open_.emplace();
}

void JsonReport::finish() const { open_.value().finish("}\n"); }

}  // namespace freshet::cli
