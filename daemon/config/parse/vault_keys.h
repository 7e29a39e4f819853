// The keys of a load file's `vault:`. vault_reader.h reads those that refer to other tables.
#pragma once

#include "config/keys/key_table.h"
#include "config/model/vault.h"

namespace freshet {

const KeyTable<Vault>& key_table_for(const Vault& kind);

// Under `vault:`.
const KeyTable<Vault>& vault_key_table();
// Of one table.
const KeyTable<VaultTable>& vault_table_key_table(VaultTable::Kind kind);
// Of an entry of a link's `hubs:` that is a mapping.
const KeyTable<VaultTable>& link_role_key_table();
// Of an entry of `from:` that is a mapping.
const KeyTable<VaultSource>& vault_source_key_table();

}  // namespace freshet
