#include "loader/context/load_context.h"

#include <unistd.h>

#include <algorithm>

#include "config/parse/load_file.h"
#include "lake/scratch_catalog.h"
#include "lake/vaults.h"
#include "loader/duckdb/thread_count.h"
#include "loader/privacy/lake_key.h"
#include "loader/reporting/errors.h"
#include "store/store.h"
#include "supervisor/make_job.h"

namespace freshet::loader {
namespace {

constexpr std::size_t default_memory_bytes = std::size_t{512} << 20U;

// A load is killed at its memory limit. DuckDB does not count all that it and the drivers use, so it gets
// half.
std::size_t duckdb_memory_for(const Job& job) {
  return job.memory_limit_bytes ? std::max<std::size_t>(*job.memory_limit_bytes / 2, 32U << 20U)
                                : default_memory_bytes;
}

// Empty for any other task, which then sees the whole lake.
std::optional<VisibleTables> tables_of_a_landing_run(const Job& job, const Load& load, Lake::Access access) {
  if (job.loader().action != LoaderTask::Action::land || access != Lake::Access::write || job.loader().trial)
    return std::nullopt;
  VisibleTables tables{job.run.id};
  for (const Entity& entity : load.lake_load()->entities) {
    for (const std::string& name : {entity.name, entity.rejected_name(), entity.quarantine_name()})
      tables.add(entity.lake_schema, name);
  }
  return tables;
}

}  // namespace

Load parse_load_file_of_job(const Job& job) {
  Load load{.name = job.load, .domain = job.loader().domain, .renamed_from = job.loader().renamed_from};
  if (job.loader().load_file.empty()) return load;
  DiagnosticCollector report{job.load.text()};
  read_load_file({"", job.loader().load_file}, load, report);
  if (!load.uses_the_lake() && !load.outputs)
    throw configuration_error(
        "this freshet-load cannot read the load file, as its version differs from the daemon's; install the "
        "same version of both");
  // The load's tags apply to each of its tables.
  if (auto* lake_load = load.work ? std::get_if<LakeLoad>(&*load.work) : nullptr) {
    for (Entity& entity : lake_load->entities)
      entity.tags.insert(entity.tags.end(), load.tags.begin(), load.tags.end());
  }
  return load;
}

LoadContext::LoadContext(const Job& given_job, Lake::Access access)
    : job{given_job},
      load{parse_load_file_of_job(job)},
      temp_folder{job},
      control{job.database},
      duckdb{duckdb_memory_for(job), temp_folder.path() / "duckdb"},
      lake{duckdb, control, access, tables_of_a_landing_run(job, load, access)},
      masking{duckdb,
              [this, access] { return get_or_create_lake_hash_key(control, access != Lake::Access::read); }} {
  const std::optional<Trial>& trial = job.loader().trial;
  if (trial) lake.allow_reading(trial->live_lake);
  if (access != Lake::Access::read && lake.exists() && !is_in_object_store(lake.data_path())) {
    if (!trial && fs::exists(lake.data_path() / scratch_lake_marker))
      throw configuration_error(lake.data_path().string() +
                                " is a scratch lake, and only `freshet try` may write to it");
    make_private_folder(lake.data_path());
  }
  for (const Entity& entity : load.checked_tables()) {
    for (const auto& [name, options] : entity.columns) {
      if (options.mask) masking.enable(*options.mask);
    }
  }
}

std::vector<const Entity*> LoadContext::entities() const {
  const std::vector<std::string>& names = job.loader().arguments;
  const bool all =
      names.empty() || (load.lake_load()->is_atomic && job.loader().action == LoaderTask::Action::land);
  std::vector<const Entity*> wanted;
  for (const Entity& entity : load.lake_load()->entities) {
    if (all || std::ranges::count(names, entity.name) > 0) wanted.push_back(&entity);
  }
  return tables_in_check_dependency_order(load.name, wanted);
}

Zone LoadContext::zone() const { return Zone::named(job.zone).value_or(Zone{}); }

fs::path LoadContext::spool_folder() const {
  return is_in_object_store(lake.data_path()) ? temp_folder.path() / "spool"
                                              : lake.data_path() / ".spool" / load.name.text();
}

std::optional<LakeTable> LoadContext::find_table(const std::string& schema, const std::string& name) {
  const std::vector<CatalogTable> found =
      lake.exists() ? list_tables(control.get(), schema, name) : std::vector<CatalogTable>{};
  if (found.empty()) return std::nullopt;
  lake.make_visible(schema, name);
  use_all_threads_for_many_rows(duckdb, found.front().rows);
  return LakeTable{found.front(),
                   duckdb.describe_table(lake_table_name(found.front().schema, found.front().name))};
}

std::optional<LakeTable> LoadContext::find_landed_table(const LoadName& owner, const std::string& entity) {
  const auto name = find_lake_table_of_entity(control.get(), owner, entity);
  return name ? find_table(name->substr(0, name->size() - entity.size() - 1), entity) : std::nullopt;
}

std::optional<LakeTable> LoadContext::find_live_table(const std::string& entity) {
  return find_table(live_schema, live_table_name(load.name, entity));
}

std::optional<LakeTable> LoadContext::find_table(const Entity& entity) {
  std::optional<LakeTable> table = find_table(entity.lake_schema, entity.name);
  if (table)
    table->missing_at_last_landing = read_columns_missing_from_source(control.get(), entity.lake_table());
  if (table) table->column_comments = read_column_comments(control.get(), *table);
  return table;
}

}  // namespace freshet::loader
