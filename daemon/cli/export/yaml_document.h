// A JSON value as a YAML document in block style, for files that people read and keep in Git.
#pragma once

#include <string>

#include "web/json.h"

namespace freshet::cli {

// Each text stays that text for a reader of YAML 1.1 or 1.2.
std::string to_yaml_document(const Json& document);

// Sets the key only if the value is not an empty text, list or object.
void set_unless_empty(Json& object, const char* key, Json value);

}  // namespace freshet::cli
