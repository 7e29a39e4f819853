// A hash key is computed from a key's text, and 1 and 1.0 are different texts. These checks stop one business
// key from becoming two rows of a hub. Each throws, and the message names the `key_type` that fixes the
// problem. A link's dependent keys are checked like a hub's key.
#pragma once

#include <string>

#include "loader/duckdb/connection.h"
#include "loader/vault/vault_plan.h"

namespace freshet::loader {

// SQL that casts `value` from the type `from` to a hub's key_type. It gives NULL if the cast would lose
// anything.
std::string cast_to_key_type_sql(const std::string& value, const std::string& from,
                                 const std::string& key_type);

// Throws if the type of a key column has changed since the feed last read it, and the new type writes the
// keys differently.
void require_unchanged_key_format(const VaultTableSource& feed);

// Throws if the types of a hub's sources, and of its stored keys, would write one key in different ways.
void require_compatible_key_types(DuckDb& duckdb, const VaultTablePlan& hub);

// If one source has the key as text, the types cannot show a conflict. So this compares the values of the
// keys that the run adds.
void require_same_key_format_in_all_sources(DuckDb& duckdb, const VaultTablePlan& hub);

}  // namespace freshet::loader
