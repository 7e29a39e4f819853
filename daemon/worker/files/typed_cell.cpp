#include "worker/files/typed_cell.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "contract/spelling.h"
#include "worker/files/plain_cell.h"

namespace freshet::worker {
namespace {

constexpr std::string_view all_digits = "0123456789";

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
}

bool is_digits(std::string_view text) { return text.find_first_not_of(all_digits) == std::string_view::npos; }

// The character that is the decimal mark in these digits and marks; 0 for none.
char decimal_mark_in(std::string_view number, std::string_view given) {
  if (!given.empty()) return given.front();
  const std::size_t last = number.find_last_of(".,");
  if (last == std::string_view::npos || number.find(number[last]) != last) return 0;
  const bool could_group = number.size() - last == 4 && 0 < last && last <= 3 && number.front() != '0' &&
                           is_digits(number.substr(0, last));
  if (could_group)
    throw AmbiguousCell{R"(has either a decimal mark or a mark of thousands; give decimal_mark: "." or ",")"};
  return number[last];
}

// In threes; or, as in India, in twos before the last three.
std::string ungrouped(std::string_view whole) {
  std::string digits;
  for (std::size_t at = 0; at <= whole.size();) {
    const std::size_t end = std::min(whole.find_first_not_of(all_digits, at), whole.size());
    const std::size_t size = end - at;
    const bool is_last = end == whole.size();
    const bool fits = at == 0 ? is_last || (size >= 1 && size <= 3 && whole.front() != '0')
                              : size == 3 || (size == 2 && !is_last);
    if (!fits || (!is_last && std::string_view{".,' "}.find(whole[end]) == std::string_view::npos))
      throw UnfitCell{"is not a number"};
    digits += whole.substr(at, size);
    at = end + 1;
  }
  return digits;
}

// Takes it off `number`.
int take_exponent(std::string& number) {
  const std::size_t mark = number.find_first_of("eE");
  if (mark == std::string::npos) return 0;
  const std::string text = number.substr(mark + (number[mark + 1] == '+' ? 2 : 1));
  int exponent = 0;
  if (text.empty() ||
      std::from_chars(text.data(), text.data() + text.size(), exponent).ptr != text.data() + text.size() ||
      text.size() > 4 || std::abs(exponent) > 400)
    throw UnfitCell{"is not a number"};
  number.erase(mark);
  return exponent;
}

template <typename Number>
bool parses_as(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end();
}

std::string_view truth_of(std::string_view text) {
  const std::string word = " " + lower_case(text) + " ";
  if (word.find(' ', 1) == word.size() - 1) {
    if (std::string_view{" true t yes y 1 sí si verdadero "}.find(word) != std::string_view::npos)
      return "true";
    if (std::string_view{" false f no n 0 falso "}.find(word) != std::string_view::npos) return "false";
  }
  throw UnfitCell{"is neither true nor false"};
}

}  // namespace

std::string plain_number(std::string_view text, std::string_view decimal_mark) {
  std::string number{text};
  if (std::ranges::any_of(number, [](char c) { return static_cast<unsigned char>(c) > 0x7F; })) {
    for (const auto& [from, to] :
         {std::pair{"\u2212", "-"}, {"\u00A0", " "}, {"\u202F", " "}, {"\u2019", "'"}})
      replace_all(number, from, to);
  }
  const bool in_brackets = number.starts_with('(') && number.ends_with(')');
  const bool is_negative = in_brackets || number.starts_with('-') || number.ends_with('-');
  const bool has_sign_first = number.find_first_of("-+") == 0;
  if (in_brackets || (is_negative && !has_sign_first)) number.pop_back();
  if (in_brackets || has_sign_first) number.erase(0, 1);
  const bool is_scientific = number.find_first_of("eE") != std::string::npos;
  const int exponent = take_exponent(number);

  const char mark =
      is_scientific && number.find(',') == std::string::npos ? '.' : decimal_mark_in(number, decimal_mark);
  const std::size_t point = std::min(number.find(mark), number.size());
  std::string digits = ungrouped(std::string_view{number}.substr(0, point));
  const std::string fraction = number.substr(std::min(point + 1, number.size()));
  if (!is_digits(fraction) || (digits.empty() && fraction.empty())) throw UnfitCell{"is not a number"};

  const std::ptrdiff_t whole = std::ssize(digits) + exponent;
  digits =
      std::string(static_cast<std::size_t>(std::max<std::ptrdiff_t>(1 - whole, 0)), '0') + digits + fraction;
  const auto before = static_cast<std::size_t>(std::max<std::ptrdiff_t>(whole, 1));
  digits.resize(std::max(digits.size(), before), '0');
  digits.insert(before, ".");
  digits.erase(digits.find_last_not_of('0') + 1);
  digits.erase(0, std::min(digits.find_first_not_of('0'), before - 1));
  if (digits.ends_with('.')) digits.pop_back();
  return is_negative && digits != "0" ? "-" + digits : digits;
}

CellReader::CellReader(const std::string& type, const FileOptions& options) : options_{options}, type_{type} {
  static const std::map<std::string, Kind> kinds{{"FLOAT", Kind::floating},   {"DOUBLE", Kind::floating},
                                                 {"BOOLEAN", Kind::boolean},  {"DATE", Kind::date},
                                                 {"TIME", Kind::time},        {"TIMESTAMP", Kind::timestamp},
                                                 {zoned_type, Kind::instant}, {"UUID", Kind::uuid}};
  if (const auto found = kinds.find(type); found != kinds.end()) kind_ = found->second;
  if (is_integer_type(type)) kind_ = Kind::integer;
  static const std::map<std::string, std::size_t> sure_digits{
      {"TINYINT", 2}, {"SMALLINT", 4}, {"INTEGER", 9}, {"BIGINT", 18}, {"FLOAT", 7}, {"DOUBLE", 15}};
  if (const auto found = sure_digits.find(type); found != sure_digits.end()) whole_digits_ = found->second;
  if (kind_ == Kind::floating) scale_ = 30;
  if (!type.starts_with("DECIMAL(")) return;
  kind_ = Kind::decimal;
  scale_ = std::stoul(type.substr(type.find(',') + 1));
  whole_digits_ = std::stoul(type.substr(8)) - scale_;
}

bool CellReader::is_plain(const Cell& cell) const {
  if (kind_ <= Kind::floating) {
    const std::string_view mark =
        cell.kind == Cell::Kind::number ? "." : std::string_view{options_.decimal_mark};
    return is_plain_number(cell.text, whole_digits_, mark == "," ? 0 : scale_, !mark.empty());
  }
  const PlainTime time = plain_time_in(cell.text);
  return (kind_ == Kind::date && time == PlainTime::date) ||
         (kind_ == Kind::timestamp && time == PlainTime::timestamp) ||
         (kind_ == Kind::instant && time == PlainTime::instant);
}

std::optional<std::string_view> CellReader::read_typed(const Cell& cell) {
  if (std::ranges::count(options_.null_values, cell.text) > 0) return std::nullopt;
  if (kind_ == Kind::text || is_plain(cell)) return cell.text;
  const std::string_view text = trim(cell.text);
  if (text.empty()) return std::nullopt;
  if (kind_ == Kind::boolean) return truth_of(text);
  if (kind_ == Kind::uuid) {
    std::erase_if(text_ = text, [](char c) { return c == '-' || c == '{' || c == '}'; });
    if (text_.size() != 32 || text_.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos)
      throw UnfitCell{"is not a UUID"};
  } else if (kind_ <= Kind::floating) {
    text_ = plain_number(text, cell.kind == Cell::Kind::number ? "." : options_.decimal_mark);
    check_size();
  } else {
    read_time(text);
  }
  return text_;
}

void CellReader::read_time(std::string_view text) {
  const auto [date, time, offset] = written_time(text, options_.date_order);
  if (kind_ == Kind::instant && offset.empty())
    throw UnfitCell{"has no offset from UTC; give the column type: TIMESTAMP"};
  if (kind_ != Kind::instant && !offset.empty() && offset != "+00:00")
    throw UnfitCell{"has an offset from UTC; give the column type: TIMESTAMPTZ"};
  if (date.empty() != (kind_ == Kind::time)) throw UnfitCell{date.empty() ? "has no date" : "has a date"};
  if (kind_ == Kind::date && !time.empty() && time != "00:00:00")
    throw UnfitCell{"has a time of day; give the column type: TIMESTAMP"};
  text_ = kind_ == Kind::time ? time : date;
  if (kind_ >= Kind::timestamp && !time.empty()) text_ += " " + time + (kind_ == Kind::instant ? offset : "");
}

void CellReader::check_size() const {
  const std::size_t point = std::min(text_.find('.'), text_.size());
  bool fits = true;
  if (kind_ == Kind::decimal) {
    fits = point - std::min(text_.find_first_not_of("-0"), point) <= whole_digits_ &&
           text_.size() <= point + 1 + scale_;
  } else if (kind_ == Kind::floating) {
    // A whole number may be an id, which must keep its every digit.
    double number = 0;
    float narrow = 0;
    fits = parses_as(text_, number) && (type_ == "DOUBLE" || parses_as(text_, narrow)) &&
           (point < text_.size() || text_.size() > 22 ||
            fmt::format("{:.0f}", type_ == "DOUBLE" ? number : double{narrow}) == text_);
  } else if (std::uint64_t positive = 0; type_ == "UBIGINT") {
    fits = parses_as(text_, positive);
  } else {
    const unsigned bits = type_ == "BIGINT" ? 63 : type_ == "INTEGER" ? 31 : type_ == "SMALLINT" ? 15 : 7;
    std::int64_t number = 0;
    fits = parses_as(text_, number) && (number >> bits == 0 || number >> bits == -1);
  }
  if (!fits) throw UnfitCell{type_ + " cannot hold exactly"};
}

}  // namespace freshet::worker
