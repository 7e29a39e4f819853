// Reads the tables that a vault computes from its other tables: point-in-time tables and bridges.
#pragma once

#include "config/model/vault.h"
#include "config/yaml/value.h"

namespace freshet {

// Fills `pit.inputs` from `satellites:`. `parent` is the pit's hub or link.
void read_pit_satellites(const Value& satellites, const Vault& vault, const VaultTable& parent,
                         VaultTable& pit);

// Fills `bridge.inputs` from `links:`.
void read_bridge_links(const Value& links, const Vault& vault, VaultTable& bridge);

}  // namespace freshet
