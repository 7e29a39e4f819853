// The JSON that reading commands print: a list of flat objects, one on each line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "schedule/time.h"

namespace freshet::cli {

using JsonValue = std::variant<std::nullptr_t, bool, std::int64_t, std::string>;

using JsonFields = std::vector<std::pair<const char*, JsonValue>>;

// On one line.
std::string json_object(const JsonFields& fields);

// UTC in RFC 3339, or null.
JsonValue json_instant(std::optional<Instant> instant);

class JsonList {
 public:
  // Prints the object at once, so a list of any length takes no memory.
  void add(const JsonFields& fields);
  void finish() const;

 private:
  bool empty_ = true;
};

}  // namespace freshet::cli
