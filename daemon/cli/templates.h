// The files of cli/templates/, compiled in.
#pragma once

#include <string>

namespace freshet::cli {

// The build generates this.
std::string template_text(const std::string& name);

// The JSON Schema for "scheduler", for "load", or for "either".
std::string json_schema(const std::string& which);

}  // namespace freshet::cli
