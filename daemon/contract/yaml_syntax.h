// Naming the cause of a YAML syntax error. yaml-cpp says where it gave up ("end of map not found"), which is
// often lines after the tab, the open quote or the merge conflict that is to blame.
#pragma once

#include <string>
#include <vector>

#include "contract/source_file.h"

namespace freshet {

struct SyntaxError {
  std::string parser_message;
  Position position;
  Position last_good_value;
};

void report_syntax_error(const SourceFile& file, const SyntaxError& error, Report& report);

// Reports keys that are indented with anything but spaces, which yaml-cpp may accept at a surprising depth.
// Only keys: inside a script, a tab is the script's business.
bool report_bad_indentation(const SourceFile& file, const std::vector<Position>& keys, Report& report);

}  // namespace freshet
