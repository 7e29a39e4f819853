// Adds a version to a satellite or a status satellite only if it differs from the version before it.
#pragma once

#include <string>

#include "loader/vault/source_batch.h"
#include "loader/vault/vault_plan.h"

namespace freshet::loader {

// A relation with each hash key (hk), and the hashdiff (hd) and the load_date of its latest version. If
// `only` is a relation, it has only the keys of that. `stored_hashdiff` is SQL over the stored rows, and
// `fresh_hashdiff` over the rows that this run has added.
std::string latest_versions_sql(const VaultTablePlan& target, const std::string& only = "",
                                const std::string& stored_hashdiff = "hd",
                                const std::string& fresh_hashdiff = "hd");

// Adds each of `rows` that differs from the previous row of its key. The first row of a key is compared with
// `latest`. `values` selects the table's own columns, with a comma after each.
void insert_changed_satellite_versions(const VaultSourceBatch& batch, const VaultTablePlan& target,
                                       const std::string& rows, const std::string& values,
                                       const std::string& latest);

// A faster form for the batch's own rows, if no key occurs twice in them.
void add_satellite_versions_for_unique_keys(const VaultSourceBatch& batch, const VaultTablePlan& target,
                                            const std::string& values, const std::string& latest);

}  // namespace freshet::loader
