// The keys of a load that runs a command: `command:`, `env:` and `workdir:`.
#pragma once

#include "config/keys/key_table.h"
#include "config/model/load.h"

namespace freshet {

const KeyTable<Command>& key_table_for(const Command& kind);

// `env:`, for a Command or a DbtLoad.
template <typename Kind>
Key<Kind> environment_key();

}  // namespace freshet
