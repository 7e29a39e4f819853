// Excel keeps dates, times and codes with leading zeros as numbers. Only their format tells what they are.
#pragma once

#include <string>
#include <string_view>

namespace freshet::worker {

struct NumberFormat {
  enum class Kind { number, date, time, duration };

  Kind kind = Kind::number;
  std::size_t least_digits = 0;  // As in 00000.
};

// `code` is empty for the formats that are built in.
NumberFormat number_format(int id, std::string_view code);

// "2027-01-05", "2027-01-05 10:00:00", "10:00:00", "01234" or "0.1".
std::string shown_number(std::string_view stored, NumberFormat format, bool counts_from_1904);

}  // namespace freshet::worker
