#include <fmt/format.h>

#include "config/model/vault.h"
#include "lake/orphans.h"
#include "loader/checks/query_rules.h"
#include "loader/landing/quarantined_rows.h"
#include "loader/reporting/log.h"
#include "loader/tasks/tasks.h"
#include "text/messages.h"
#include "text/strings.h"

namespace freshet::loader {
namespace {

struct DroppedObjects {
  std::vector<LakeTable> tables;  // The table itself comes first.
  std::vector<std::string> views;
};

DroppedObjects find_objects_to_drop(LoadContext& context, const std::string& schema,
                                    const std::string& name) {
  const auto table = context.find_table(schema, name);
  if (!table) throw std::runtime_error{fmt::format("the lake has no table {}.{}", schema, name)};
  DroppedObjects objects{{*table}};
  if (const auto quarantine = find_quarantine_table(context, schema, name))
    objects.tables.push_back(*quarantine);
  // An entity may only have such a name.
  if (const auto rejected = context.find_table(schema, Entity{.name = name}.rejected_name());
      rejected && !list_last_table_writers(context.control.get()).contains(lower_case(rejected->full_name())))
    objects.tables.push_back(*rejected);
  if (constexpr std::string_view prefix = "sat_";
      name.starts_with(prefix) && table->find(load_id_column) == nullptr) {
    objects.views =
        VaultTable{.kind = VaultTable::Kind::satellite, .name = name.substr(prefix.size()), .has_ghost = true}
            .table_and_view_names();
    // This removes the satellite itself, and any other that is named like one of its views.
    std::erase_if(objects.views,
                  [&](const std::string& view) { return context.find_table(schema, view).has_value(); });
  }
  return objects;
}

void refuse_if_a_check_reads(LoadContext& context, const DroppedObjects& objects,
                             const std::vector<std::string>& arguments) {
  std::vector<std::string> names = objects.views;
  for (const LakeTable& table : objects.tables) names.push_back(table.name);
  for (std::size_t index = 2; index + 1 < arguments.size(); index += 2) {
    try {
      for (const std::vector<std::string>& read :
           tables_read_by_query(context.duckdb, arguments[index + 1])) {
        if (read.size() == 2 && read[0] == lower_case(arguments[0]) && contains_ignoring_case(names, read[1]))
          throw std::runtime_error{
              fmt::format("{} still reads {}; change that check first", arguments[index], join(read, "."))};
      }
    } catch (const std::invalid_argument&) {
      continue;  // A check whose SQL is refused reads nothing.
    }
  }
}

}  // namespace

int drop_table(const Job& job) {
  const std::vector<std::string>& arguments = job.loader().arguments;
  const bool dry_run = job.loader().dry_run;
  LoadContext context{job, dry_run ? Lake::Access::read : Lake::Access::write_if_exists};
  if (!dry_run) mark_run_partial(context.control.get(), job.run);
  const DroppedObjects objects = find_objects_to_drop(context, arguments.at(0), arguments.at(1));
  refuse_if_a_check_reads(context, objects, arguments);
  const LakeTable& dropped = objects.tables.front();
  if (!dry_run) {
    context.lake.commit(
        fmt::format("{}: dropped {}", job.load.text(), dropped.name), {job.run.id, "rewrite"}, {}, [&] {
          for (const std::string& view : objects.views)
            context.duckdb.execute("drop view if exists " + lake_table_name(dropped.schema, view));
          for (const LakeTable& table : objects.tables)
            context.duckdb.execute("drop table " + lake_table_name(table.schema, table.name));
        });
    delete_table_state(context.control.get(), dropped.full_name());
  }
  for (const LakeTable& table : objects.tables)
    log_line(fmt::format("{} {}, with {}", dry_run ? "would drop" : "dropped", table.full_name(),
                         count_with_noun(static_cast<std::size_t>(table.rows), "row")));
  log_line("older snapshots keep the rows until maintenance expires them");
  return 0;
}

}  // namespace freshet::loader
