// The JSON that reading commands print: lists of flat objects, one on each line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "schedule/time.h"

namespace freshet::cli {

// Objects within an object, each as `json_object` has written it.
struct JsonObjects {
  std::vector<std::string> texts;
};

using JsonValue = std::variant<std::nullptr_t, bool, std::int64_t, double, std::string,
                               std::vector<std::string>, JsonObjects>;

using JsonFields = std::vector<std::pair<const char*, JsonValue>>;

// On one line.
std::string json_object(const JsonFields& fields);

// UTC in RFC 3339, or null.
JsonValue json_instant(std::optional<Instant> instant);

// Null where it is empty.
JsonValue json_text(const std::string& text);

class JsonList {
 public:
  // Prints the object at once, so a list of any length takes no memory.
  void add(const JsonFields& fields);
  void finish(const char* then = "\n") const;

 private:
  bool empty_ = true;
};

// An object that has plain fields, and then lists.
class JsonReport {
 public:
  explicit JsonReport(const JsonFields& fields);
  // Ends the list before it.
  JsonList& list(const char* name);
  void finish() const;

 private:
  std::optional<JsonList> open_;
};

}  // namespace freshet::cli
