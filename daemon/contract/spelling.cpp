#include "contract/spelling.h"

#include <array>
#include <cctype>
#include <numeric>
#include <utility>
#include <vector>

namespace freshet {
namespace {

constexpr std::string_view no_break_space = "\u00A0";

char lower(char c) { return static_cast<char>(std::tolower(static_cast<unsigned char>(c))); }

bool continues_a_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lowered{text};
  std::ranges::transform(lowered, lowered.begin(), lower);
  return lowered;
}

std::set<std::string> in_any_case(const std::vector<std::string>& names) {
  std::set<std::string> lowered;
  for (const std::string& name : names) lowered.insert(lower_case(name));
  return lowered;
}

std::string_view trim(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : std::array<std::string_view, 4>{" ", "\t", "\n", no_break_space}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string quote(std::string_view text) { return "'" + abridge(text, 79) + "'"; }

std::string abridge(std::string_view text, std::size_t longest) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> invisible{
      {{"\n", "\\n"},
       {"\t", "\\t"},
       {no_break_space, "<no-break space>"},
       {"\u200B", "<zero-width space>"},
       {"\uFEFF", "<byte order mark>"}}};
  std::string shown;
  while (!text.empty() && (shown.size() < longest || continues_a_character(text.front()))) {
    const auto* found =
        std::ranges::find_if(invisible, [text](auto entry) { return text.starts_with(entry.first); });
    shown += found == invisible.end() ? text.substr(0, 1) : found->second;
    text.remove_prefix(found == invisible.end() ? 1 : found->first.size());
  }
  return text.empty() ? shown : shown + "...";
}

std::string count_of(std::size_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

std::size_t edit_distance(std::string_view a, std::string_view b, std::size_t limit) {
  if (std::max(a.size(), b.size()) - std::min(a.size(), b.size()) >= limit) return limit;
  std::vector<std::size_t> two_above(b.size() + 1);
  std::vector<std::size_t> above(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replace = lower(a[i - 1]) == lower(b[j - 1]) ? 0 : 1;
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + replace});
      if (i > 1 && j > 1 && lower(a[i - 1]) == lower(b[j - 2]) && lower(a[i - 2]) == lower(b[j - 1])) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
    if (std::ranges::min(row) > limit) return limit;
  }
  return std::min(row.back(), limit);
}

}  // namespace freshet
