// A cell as people write it, to the text that DuckDB casts to its column's type with nothing lost.
#pragma once

#include <stdexcept>
#include <string>

#include "contract/landing.h"
#include "worker/files/records.h"

namespace freshet::worker {

// It does not fit the type. That makes its row bad.
class UnfitCell : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// It has two meanings. No row is to blame, and the message names the option that settles it.
class AmbiguousCell : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

class CellReader {
 public:
  CellReader(const std::string& type, const FileOptions& options);

  // Nothing for NULL. What it returns lasts until the next call.
  std::optional<std::string_view> read(const Cell& cell) {
    if (cell.kind == Cell::Kind::null) return std::nullopt;
    return kind_ == Kind::text && options_.null_values.empty() ? cell.text : read_typed(cell);
  }

 private:
  enum class Kind { text, integer, decimal, floating, boolean, date, time, timestamp, instant, uuid };

  [[nodiscard]] bool is_plain(const Cell& cell) const;
  std::optional<std::string_view> read_typed(const Cell& cell);
  void read_time(std::string_view text);
  void check_size() const;

  const FileOptions& options_;
  std::string type_;
  Kind kind_ = Kind::text;
  std::size_t whole_digits_ = 0;  // So many surely fit.
  std::size_t scale_ = 0;
  std::string text_;
};

// "-1234.5", from 1.234,5 or (1,234.50) or -1.2345e3. `decimal_mark` may be empty.
std::string plain_number(std::string_view text, std::string_view decimal_mark);

struct WrittenTime {
  std::string date;    // 2027-01-05; empty for a time alone.
  std::string time;    // 10:00:00.5; empty for a date alone.
  std::string offset;  // +01:00; empty if it has none.
};
WrittenTime written_time(std::string_view text, std::optional<FileOptions::DateOrder> order);

}  // namespace freshet::worker
