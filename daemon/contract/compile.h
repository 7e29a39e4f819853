// From text to a contract. `validate`, start-up, reload and every reader of the stored config come this way,
// so none of them can disagree with another.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "contract/contract.h"
#include "contract/load_entry.h"
#include "contract/sources.h"

namespace freshet {

struct Compiled {
  std::optional<Contract> contract;  // Nothing if the scheduler file has errors.
  std::set<LoadName> bad_loads;      // Their files are missing or have errors, so they have no work.
  Diagnostics diagnostics;
  std::map<LoadName, EntryPlaces> places;
};

// `today` turns on the checks that look at the year ahead. A stored config is compiled without it: what was
// valid when it was published must not become invalid by the passing of time.
Compiled compile(const Sources& sources, std::optional<Instant> today);

}  // namespace freshet
