// The JSON that reading commands print: a list of flat objects, one on each line.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <variant>

#include "schedule/time.h"

namespace freshet::cli {

using JsonValue = std::variant<std::nullptr_t, bool, std::int64_t, std::string>;

// UTC in RFC 3339, or null.
JsonValue json_instant(std::optional<Instant> instant);

class JsonList {
 public:
  // Prints the object at once, so a list of any length takes no memory.
  void add(std::initializer_list<std::pair<const char*, JsonValue>> fields);
  void finish() const;

 private:
  bool empty_ = true;
};

}  // namespace freshet::cli
