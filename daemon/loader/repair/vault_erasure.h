// Which rows of a vault belong to the people who are erased from one of its sources.
//
// A hub's row goes if its business key is an erased value, and then every row that refers to it goes too.
// Otherwise a key goes only if no other row of the source has it, so a product stays when one of its buyers
// is erased. A satellite of the source loses every version of such a key, and every version that has an
// erased value.
#pragma once

#include <string>
#include <vector>

#include "loader/repair/erased_values.h"
#include "loader/repair/vault_tables.h"

namespace freshet::loader {

struct TableErasure {
  LakeTable table;
  std::string condition;  // SQL over the table's columns, for the rows to remove.
  // A pit or a bridge has no condition, but a relation with its new rows, and one with the rows that it
  // loses.
  std::string new_rows;
  std::string lost_rows;
};

// Has an entry for each table of the vault. The context's load must be the one that lands `source`.
std::vector<TableErasure> plan_vault_erasure(LoadContext& context, const LoadName& vault,
                                             const LakeTable& source, const ErasedValues& values);

}  // namespace freshet::loader
