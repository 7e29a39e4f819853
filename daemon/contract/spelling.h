// Comparing, quoting and counting words, for messages that people read.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace freshet {

std::string lower_case(std::string_view text);

// In lower case, and in no order.
std::set<std::string> in_any_case(const std::vector<std::string>& names);

// Also strips the no-break spaces that come with pasted text.
std::string_view trim(std::string_view text);

// For a message: on one line, cut if long, and with invisible characters spelled out.
std::string abridge(std::string_view text, std::size_t longest = 160);

// The same, shorter, and in single quotes.
std::string quote(std::string_view text);

// "1 load", "350 loads".
std::string count_of(std::size_t count, std::string_view noun);

// Insertions, deletions, replacements and swaps of neighbours; case is free. Stops counting at `limit`.
std::size_t edit_distance(std::string_view a, std::string_view b, std::size_t limit);

// The candidate that `word` is most likely a misspelling of, if any is close.
template <typename Range, typename Projection = std::identity>
std::optional<std::string> nearest_spelling(std::string_view word, const Range& candidates,
                                            Projection text_of = {}) {
  std::optional<std::string> nearest;
  std::size_t to_beat = std::min<std::size_t>(word.size() / 3, 5) + 1;
  for (const auto& candidate : candidates) {
    const std::string_view text = std::invoke(text_of, candidate);
    if (const std::size_t distance = edit_distance(word, text, to_beat); distance < to_beat) {
      to_beat = distance;
      nearest = text;
    }
  }
  return nearest;
}

}  // namespace freshet
