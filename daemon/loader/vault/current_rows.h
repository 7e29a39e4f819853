// What a source holds after a landing, for the satellites that compare a group of rows and not a single row.
//
// A group is the rows of one key for a multi-active satellite, and the rows of one driving key for an
// effectivity satellite.
#pragma once

#include <string>
#include <vector>

#include "loader/vault/source_batch.h"

namespace freshet::loader {

bool has_a_cursor(const VaultSourceLanding& landing);

// An ORDER BY list that puts the latest of a key's rows first.
const char* latest_first_sql(const VaultSourceLanding& landing);

// Whether some value of the source's `columns` may have lost a row in this landing.
bool may_have_lost_rows(const VaultSourceBatch& batch, const std::vector<std::string>& columns);

// Rows of the batch that must agree, unless something shows which of them is the latest.
struct RowsThatMustAgree {
  std::string group;       // SQL for what they have in common.
  std::string value;       // SQL for what they must agree on.
  BusinessKeyParts shown;  // The key for the message.
  const char* key_noun = "key";
  const char* advice = "make the key unique";
};

// Throws if such rows differ and no cursor orders them, because each reload could then shuffle them. After a
// reset, it removes all rows of their hash keys from the batch instead.
void require_ordered_versions(VaultSourceBatch& batch, const RowsThatMustAgree& rows);

// The source's rows after the landing, with hk. A change log is replayed; `identity` tells its rows apart if
// the source's table has no key.
std::string current_source_rows_sql(const VaultSourceBatch& batch, const ColumnIndexes& identity);

struct RowGroups {
  std::string of_source_row;         // SQL for the group of a source's row.
  std::vector<std::string> columns;  // The source's columns that it is made from.
  std::string of_satellite_row;      // SQL for the group of a satellite's row.
};

// Creates the temporary table `changed_groups`, with the column `grp`: the groups that the landing may have
// changed. `current_rows` is from `current_source_rows_sql`.
void find_changed_groups(const VaultSourceBatch& batch, const VaultTablePlan& target, const RowGroups& groups,
                         const std::string& current_rows);

// The load_date for a change of a whole group. `previous` is SQL for that of its last change, and may be
// NULL.
std::string group_load_date_sql(const VaultSourceBatch& batch, const std::string& previous);

}  // namespace freshet::loader
