// The record of the replication slots that loads hold at their sources.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "contract/load_name.h"
#include "control/database.h"

namespace freshet {

struct SlotRecord {
  LoadName load;
  std::string name;
  std::int64_t retained_bytes = 0;
  Instant measured_at;
};

std::vector<SlotRecord> list_slots(Database& database);

// Before the slot is made, so that none goes unwatched.
void record_slot(Database& database, const LoadName& load, const std::string& name);
void record_retained_wal(Database& database, const LoadName& load, std::int64_t bytes);
void forget_slot(Database& database, const LoadName& load);

}  // namespace freshet
