// Tables of things that have times.
#pragma once

#include <optional>

#include "os/table.h"
#include "schedule/zone.h"

namespace freshet::cli {

inline std::string cell(const Zone& zone, std::optional<Instant> instant) {
  return instant ? zone.format(*instant) : "-";
}

}  // namespace freshet::cli
