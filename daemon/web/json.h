// Writing JSON, for the API and for the commands' --json alike.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "schedule/time.h"

namespace freshet {

// An object or a list that is written already.
struct JsonText {
  std::string text;
};

using JsonValue =
    std::variant<std::nullptr_t, bool, std::int64_t, double, std::string, std::vector<std::string>, JsonText>;
using JsonFields = std::vector<std::pair<const char*, JsonValue>>;

// Each is on one line.
std::string json_value(const JsonValue& value);
std::string json_object(const JsonFields& fields);

// An object for each of `items`.
template <typename Range, typename ToFields>
JsonText json_objects(const Range& items, ToFields fields_of) {
  std::string text = "[";
  for (const auto& item : items) text.append(text.size() > 1 ? "," : "").append(json_object(fields_of(item)));
  return {text + "]"};
}

// UTC in RFC 3339, or null.
JsonValue json_instant(std::optional<Instant> instant);

// Null where it is empty.
JsonValue json_text(const std::string& text);

template <typename Plain>
JsonValue json_or_null(const std::optional<Plain>& value) {
  return value ? JsonValue{*value} : JsonValue{};
}

}  // namespace freshet
