// The keys of a dbt load: `dbt:` and `env:`.
#pragma once

#include "config/keys/key_table.h"
#include "config/model/load.h"

namespace freshet {

const KeyTable<DbtLoad>& key_table_for(const DbtLoad& kind);

}  // namespace freshet
