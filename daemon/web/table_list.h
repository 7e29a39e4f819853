// Every table of the catalog: those in the lake, dbt models, and the outputs that loads declare or report.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lake/catalog.h"
#include "lake/comment.h"
#include "lake/lineage.h"
#include "web/api.h"
#include "web/table_state.h"

namespace freshet {

struct ListedTable {
  std::string name;
  std::optional<LoadName> load;  // It may have left the config.
  TableStateInputs facts;
  std::optional<Instant> newest_record;
  LakeComment comment;
  std::optional<CatalogTable> in_lake;       // Nothing for an output.
  std::optional<std::int64_t> rows_written;  // As a command reported it.
  std::vector<std::string> views;            // Those that a vault keeps on it, as "schema.view".
  bool is_dbt_model = false;
  bool is_orphaned = false;  // freshet has made it, and no load of the config writes it.
};

// The lake's tables come first. Two loads may name the same output, which is then listed twice.
std::vector<ListedTable> list_all_tables(const ApiRequest& request);

// freshet cannot see what a job reads, so an output comes from every table of its load's data upstreams.
std::vector<LineageStep> sources_of_table(const ListedTable& table, const std::vector<ListedTable>& all,
                                          const Lineage& lineage, const Config& config);

// The names of the tables that are built directly from `table`.
std::vector<std::string> tables_built_from(const ListedTable& table, const std::vector<ListedTable>& all,
                                           const Lineage& lineage, const Config& config);

}  // namespace freshet
