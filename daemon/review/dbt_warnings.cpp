#include "review/dbt_warnings.h"

#include <fmt/format.h>

#include <algorithm>

#include "config/dbt_project.h"
#include "config/model/table_writers.h"
#include "text/messages.h"
#include "text/strings.h"

namespace freshet {
namespace {

TableWriters writers_of_tables_and_views(const Config& config) {
  TableWriters writers = table_writers(config);
  for (const auto& [name, load] : config.loads) {
    if (load.vault() == nullptr) continue;
    for (const VaultTable& table : load.vault()->tables) {
      for (const std::string& view : table.table_and_view_names())
        writers.emplace(lower_case(load.vault()->schema + "." + view), name);
    }
  }
  return writers;
}

void add_all_upstreams(const Config& config, const Load& load, std::set<LoadName>& upstreams) {
  for (std::vector<LoadName> next = load.after; !next.empty();) {
    const Load& upstream = config.at(next.back());
    next.pop_back();
    if (upstreams.insert(upstream.name).second)
      next.insert(next.end(), upstream.after.begin(), upstream.after.end());
  }
}

}  // namespace

Diagnostics find_missing_dbt_upstreams(const ConfigFiles& files, const Config& config) {
  std::map<std::filesystem::path, std::vector<const Load*>> loads_by_project;
  for (const auto& [name, load] : config.loads) {
    if (load.dbt() != nullptr && load.writes_to_lake && !load.disabled)
      loads_by_project[(files.folder / load.dbt()->project / "").lexically_normal()].push_back(&load);
  }
  if (loads_by_project.empty()) return {};

  const TableWriters writers = writers_of_tables_and_views(config);
  Diagnostics warnings;
  for (const auto& [project, loads] : loads_by_project) {
    const auto readers = find_tables_read_by_dbt_project(read_dbt_project_files(project));
    for (const Load* load : loads) {
      // Only dbt knows which models a `select` means, so any load of the project may be the one that reads a
      // table.
      std::set<LoadName> accounted_for;
      for (const Load* other : load->dbt()->select.empty() ? std::vector{load} : loads)
        add_all_upstreams(config, *other, accounted_for);
      for (const auto& [table, file] : readers) {
        const auto writer = writers.find(table);
        if (writer == writers.end() || !accounted_for.insert(writer->second).second) continue;
        warnings.push_back(
            {files.load_files.at(load->name).name,
             {},
             Severity::warning,
             fmt::format("the dbt project of {} reads {} in {}, but {} is not in the load's after",
                         load->name.text(), table, shorten(file), writer->second.text()),
             fmt::format("add {} to after in {}, so that dbt runs when that table has new data",
                         writer->second.text(), files.scheduler.name)});
      }
    }
  }
  return warnings;
}

}  // namespace freshet
