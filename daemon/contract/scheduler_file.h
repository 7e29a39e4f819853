// The scheduler file: when loads run. Operations own it.
#pragma once

#include <map>

#include "contract/contract.h"
#include "contract/load_entry.h"
#include "contract/source_file.h"

namespace freshet {

struct SchedulerFile {
  Contract contract;  // Its loads have no work yet.
  std::map<LoadName, EntryPlaces> places;
};

// Where `report` has failed, the result holds what could be read, and is fit only for further checks.
SchedulerFile read_scheduler_file(const SourceFile& file, Report& report);

}  // namespace freshet
