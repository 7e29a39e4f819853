// The value of a flag such as --from.
#pragma once

#include <stdexcept>
#include <string>

#include "contract/spelling.h"
#include "schedule/zone.h"

namespace freshet::cli {

inline Instant parse_instant_flag(const std::string& flag, const std::string& text, const Zone& zone) {
  if (const auto instant = zone.parse(text)) return *instant;
  throw std::invalid_argument{flag + " is " + quote(text) +
                              "; write 2027-01-31, \"2027-01-31 04:00\" (both in " + zone.name() +
                              ") or 2027-01-31T10:00:00Z"};
}

}  // namespace freshet::cli
