#include "cli/json_list.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace freshet::cli {

namespace {

using Json = nlohmann::ordered_json;

Json to_tree(const auto& plain) { return Json(plain); }

Json to_tree(const JsonObjects& objects) {
  Json list = Json::array();
  for (const std::string& text : objects.texts) list.push_back(Json::parse(text));
  return list;
}

}  // namespace

JsonValue json_instant(std::optional<Instant> instant) {
  return instant ? JsonValue{format_utc(*instant)} : JsonValue{};
}

JsonValue json_text(const std::string& text) { return text.empty() ? JsonValue{} : JsonValue{text}; }

std::string json_object(const JsonFields& fields) {
  Json object;
  for (const auto& [name, value] : fields)
    object[name] = std::visit([](const auto& held) { return to_tree(held); }, value);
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
