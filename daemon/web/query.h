// A request's parameters, and the page of a list that they ask for.
#pragma once

#include <map>
#include <span>
#include <stdexcept>

#include "web/json.h"

namespace freshet {

// It is answered with this status. A std::invalid_argument is a 400.
class HttpRefusal : public std::runtime_error {
 public:
  HttpRefusal(int status, const std::string& cause) : std::runtime_error{cause}, status_{status} {}
  [[nodiscard]] int status() const { return status_; }

 private:
  int status_;
};

// Throws unless it is a whole number in that range.
std::int64_t whole_number_in(const std::string& name, const std::string& text, std::int64_t least,
                             std::int64_t most);

class Query {
 public:
  // Throws if one is given twice, or is not among `known`: a misspelt filter must not pass for no filter.
  Query(const std::multimap<std::string, std::string>& parameters, const std::vector<std::string>& known);

  // Empty if it is not given.
  [[nodiscard]] std::string text(const std::string& name) const;
  [[nodiscard]] std::optional<std::int64_t> number(const std::string& name, std::int64_t least = 0,
                                                   std::int64_t most = largest) const;
  // Empty, or one of `choices`.
  [[nodiscard]] std::string choice(const std::string& name, const std::vector<std::string>& choices) const;

  template <typename Item>
  struct Page {
    std::span<const Item> items;
    JsonValue next;  // The cursor for the page after it, or null.
  };

  // By `limit` and `cursor`.
  template <typename Item>
  [[nodiscard]] Page<Item> page_of(const std::vector<Item>& all, std::int64_t usual_limit) const {
    const auto limit = static_cast<std::size_t>(number("limit", 1, largest_page).value_or(usual_limit));
    const std::size_t first = std::min(static_cast<std::size_t>(number("cursor").value_or(0)), all.size());
    return {std::span{all}.subspan(first, std::min(limit, all.size() - first)),
            json_text(first + limit < all.size() ? std::to_string(first + limit) : "")};
  }

  static constexpr std::int64_t largest_page = 1'000;
  static constexpr std::int64_t largest = 999'999'999'999'999;

 private:
  std::map<std::string, std::string> values_;
};

}  // namespace freshet
