// The tables that freshet has landed, as the `sources.yml` of a dbt project.
#pragma once

#include "lake/table_descriptions.h"
#include "web/json.h"

namespace freshet::cli {

// One source for each schema. Tables that other tools have written are left out: dbt's own are not its
// sources.
Json make_dbt_sources(const TableDescriptions& tables);

}  // namespace freshet::cli
