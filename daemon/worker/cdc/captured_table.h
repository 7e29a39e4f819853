// Whether a table's changes can be captured whole, and with no harm to those who write to it.
#pragma once

#include <cstdint>

#include "contract/landing.h"
#include "worker/sources/postgres_session.h"

namespace freshet::worker {

struct CapturedTable {
  std::uint32_t id = 0;
  std::string name;              // As SQL names it.
  std::vector<std::string> key;  // May be empty for a log of changes.
  std::string layout;  // Differs once a column has been added, dropped, renamed or given another type.

  bool operator==(const CapturedTable&) const = default;
};

// Throws, with the statement that mends it where there is one.
CapturedTable inspect_table(const PostgresSession& session, const Entity& entity);

}  // namespace freshet::worker
