#include "lake/lineage.h"

#include "text/strings.h"

namespace freshet {

Lineage read_lineage(Database& database) {
  Lineage lineage;
  // A satellite's sources also feed its link, and a link's sources also feed its hubs. A pit or a
  // bridge has the sources of the tables that it is computed from.
  for (const Row& row : database.query(R"(
           with recursive tables as (
               select entities.lake_table, entities.load, origin, landing_id, parents, derived_as
               from freshet.entities
               join freshet.landings on id = landing_id
               left join freshet.vault_tables using (landing_id)
           ), feeds as (
               select lower(lake_table) as fed, source from tables join freshet.vault_feeds using (landing_id)
               union
               select lower(unnest(parents)), source from feeds join tables on lower(lake_table) = fed
           ), all_feeds as (
               select fed, source from feeds
               union
               select lower(lake_table), source from tables, unnest(parents) as parent, feeds
               where derived_as <> '' and lower(parent) = fed)
           select lake_table, load, origin, source from tables left join all_feeds on lower(lake_table) = fed)")) {
    const std::string& table = row.text("lake_table");
    TableLineage& table_lineage =
        lineage
            .try_emplace(lower_case(table),
                         TableLineage{table, row.get<LoadName>("load"), row.text("origin")})
            .first->second;
    if (const auto source = row.maybe<std::string>("source"))
      table_lineage.sources.insert(lower_case(*source));
  }
  return lineage;
}

std::vector<LineageStep> lineage_steps(const Lineage& lineage, const TableLineage& table_lineage) {
  const auto landing_of = [](const TableLineage& landed) {
    return LineageStep{landed.table, landed.load.text(), landed.origin};
  };
  if (table_lineage.sources.empty()) return {landing_of(table_lineage)};
  std::vector<LineageStep> steps;
  for (const std::string& source : table_lineage.sources) {
    const auto found = lineage.find(source);
    steps.push_back({table_lineage.table, table_lineage.load.text(),
                     found == lineage.end() ? source : found->second.table, true});
    if (found != lineage.end()) steps.push_back(landing_of(found->second));
  }
  return steps;
}

}  // namespace freshet
