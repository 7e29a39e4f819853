// A table for a terminal: aligned columns, with the last left ragged so that it can hold a sentence.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schedule/zone.h"

namespace freshet::cli {

class Table {
 public:
  explicit Table(std::vector<std::string> headings) : rows_{std::move(headings)} {}
  void add(std::vector<std::string> cells) { rows_.push_back(std::move(cells)); }
  void print() const;

 private:
  std::vector<std::vector<std::string>> rows_;
};

// "-" for none.
std::string cell(const Zone& zone, std::optional<Instant> instant);

}  // namespace freshet::cli
