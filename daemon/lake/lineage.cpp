#include "lake/lineage.h"

#include <functional>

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
  for (const DbtModel& model : list_dbt_models(database))
    lineage.try_emplace(lower_case(model.table),
                        TableLineage{model.table, model.load, model.sources.empty() ? "its dbt project" : "",
                                     lower_case_set(model.sources), model.age, model.is_in_lake});
  return lineage;
}

std::vector<LineageStep> lineage_steps(const Lineage& lineage, const TableLineage& table_lineage) {
  std::vector<LineageStep> steps;
  std::set<const TableLineage*> seen;
  const std::function<void(const TableLineage&, int)> add = [&](const TableLineage& table, int depth) {
    if (!seen.insert(&table).second) return;
    if (table.sources.empty()) steps.push_back({table.table, table.load.text(), table.origin, false, depth});
    for (const std::string& source : table.sources) {
      const auto found = lineage.find(source);
      if (found == lineage.end()) {
        steps.push_back({table.table, table.load.text(), source, table.is_in_lake, depth});
        continue;
      }
      steps.push_back({table.table, table.load.text(), found->second.table, found->second.is_in_lake, depth});
      add(found->second, depth + 1);
    }
  };
  add(table_lineage, 0);
  return steps;
}

}  // namespace freshet
