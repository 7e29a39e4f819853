// One file of a config folder, as UTF-8 with Unix line ends, however an editor saved it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "contract/diagnostic.h"

namespace freshet {

struct SourceFile {
  std::string name;
  std::string text;
  std::optional<Diagnostic> unreadable;  // If set, there is no text.

  // Line `number` (from 1), without its line end; empty past the last.
  [[nodiscard]] std::string_view line(int number) const;
};

// Takes UTF-8, or UTF-16 with a byte order mark. A legacy encoding is refused rather than guessed at.
SourceFile decode_source(std::string name, std::string bytes);

// `bytes`, with U+FFFD for each NUL and for whatever is not UTF-8.
std::string as_text(std::string_view bytes);

SourceFile unreadable_source(std::string name, std::string message, std::string suggestion,
                             Position position = {});

}  // namespace freshet
