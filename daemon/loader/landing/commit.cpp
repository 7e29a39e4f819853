#include "loader/landing/commit.h"

#include <fmt/format.h>

#include <map>

#include "loader/duckdb/column_aliases.h"
#include "loader/duckdb/connection.h"
#include "loader/duckdb/sql_text.h"
#include "loader/ducklake/commit_turn.h"
#include "loader/ducklake/lake_table.h"
#include "loader/landing/batch.h"
#include "loader/landing/schema_commit.h"
#include "loader/landing/schema_plan.h"
#include "loader/landing/table_ddl.h"
#include "loader/landing/write_modes.h"
#include "loader/reporting/log.h"
#include "store/store.h"

namespace freshet::loader {
namespace {

void warn_of_values_in_old_snapshots(const PendingLanding& landing) {
  std::set<std::string> columns = landing.schema.newly_masked;
  for (const SchemaChange& change : landing.schema.changes) {
    if (change.after.empty()) columns.insert(change.column);
  }
  for (const std::string& column : columns)
    log_warning(landing.entity.name,
                fmt::format("the table no longer has the old values of {}, but its older snapshots and any "
                            "vault built from it do; "
                            "to purge the snapshots, run a maintenance load with keep_snapshots_days: 0",
                            column));
}

void commit_schema(LoadContext& context, PendingLanding& landing, LandingId id) {
  const Entity& entity = landing.entity;
  SchemaPlan& schema = landing.schema;
  Database& database = context.control.get();
  const SchemaChangeCommit commit{context, entity.lake_schema, entity.name, {id}};
  commit.apply(rename_column_statements(schema));
  if (const auto rewrite = rewrite_table_statement(schema)) {
    commit.rewrite(*rewrite, schema.table.value());
    schema.table = context.find_table(entity);
    warn_of_values_in_old_snapshots(landing);
  }
  std::map<std::string, std::string> comments;
  if (schema.table)
    comments = schema.changes.empty() ? schema.table->column_comments
                                      : read_column_comments(database, *schema.table);
  std::vector<std::string> statements = table_ddl_statements(context.load, entity, schema, comments);
  statements.insert(statements.end(), landing.rejected_table_ddl.begin(), landing.rejected_table_ddl.end());
  commit.apply(statements);
}

LandingProvenance provenance_of(const PendingLanding& landing, const Connection& connection) {
  return {.origin = fmt::format("{} {}", connection.type_name(), landing.source_name),
          .loaded_at = landing.now,
          .keyed_by = landing.keyed_by,
          .ordered_by = landing.ordered_by,
          .lacks = landing.schema.missing_columns};
}

void move_files_into_table(DuckDb& duckdb, const Batch& batch, const CatalogTable& table,
                           const fs::path& folder) {
  fs::create_directories(folder);
  const std::string files = join_mapped(batch.files, ", ", [&folder](const fs::path& spooled) {
    const fs::path file = folder / spooled.filename();
    fs::rename(spooled, file);
    flush_to_disk(file);
    return quote_literal(file.string());
  });
  duckdb.execute(
      fmt::format("call ducklake_add_data_files('lake', {}, [{}], schema => {}, allow_missing => true, "
                  "hive_partitioning => false)",
                  quote_literal(table.name), files, quote_literal(table.schema)));
}

void write_rows(LoadContext& context, const PendingLanding& landing, const CatalogTable& table) {
  DuckDb& duckdb = context.duckdb;
  const RowChanges& changes = landing.changes;
  const std::string name = lake_table_name(table.schema, table.name);
  for (const std::string& statement : landing.side_table_writes) duckdb.execute(statement);
  if (changes.delete_clause)
    duckdb.execute(fmt::format("delete from {} as t {}", name, *changes.delete_clause));
  if (changes.rows_to_insert.empty()) return;

  const fs::path folder = context.lake.data_path() / table.folder;
  if (changes.inserts_whole_batch && !landing.batch.files.empty() && !table.partitioned &&
      !is_in_object_store(folder))
    return move_files_into_table(duckdb, landing.batch, table, folder);
  const std::string columns = join_mapped(landing.schema.all_indexes(), ", ", [&](std::size_t index) {
    return column_alias(index) + " as " + quote_identifier(landing.schema.columns[index].name);
  });
  duckdb.execute(fmt::format("insert into {} by name select {}, {}{} from {}", name, columns,
                             metadata_columns_sql(context.load.name, context.job.run.id, landing.now),
                             landing.entity.keep_deleted ? ", _deleted_at" : "", changes.rows_to_insert));
}

bool is_quick_to_write(const LoadContext& context, const PendingLanding& landing, const CatalogTable& table) {
  const RowCounts& rows = landing.changes.rows;
  return rows.inserted + rows.updated + table.rows < 20'000 && !table.partitioned &&
         !context.duckdb.expects_wide_rows() && !is_in_object_store(context.lake.data_path());
}

}  // namespace

void commit_landings(LoadContext& context, std::span<PendingLanding> landings) {
  context.control.disconnect_after_long_wait(host_now() - landings.front().now);
  LakeCommitExtraInfo info{context.job.run.id, "rows"};
  std::vector<std::pair<const PendingLanding*, CatalogTable>> to_write;
  std::vector<fs::path> folders;
  for (PendingLanding& landing : landings) {
    const Entity& entity = landing.entity;
    const LandingId id = stage_landing(context.control.get(), context.job.run,
                                       {{entity.name, entity.lake_table()},
                                        landing.changes.rows,
                                        landing.state_before.watermark,
                                        landing.state_after.watermark,
                                        landing.state_after.fingerprint,
                                        landing.schema.changes,
                                        landing.files,
                                        provenance_of(landing, context.load.lake_load()->connection),
                                        landing.cursor_restarted,
                                        landing.measured_as_of,
                                        landing.newest_record});
    if (!landing.schema.columns.empty()) commit_schema(context, landing, id);
    const bool writes = !landing.changes.rows.has_no_changes() || !landing.side_table_writes.empty();
    (writes ? info.landings : info.unchanged).push_back(id);
    if (!writes) continue;
    to_write.emplace_back(&landing,
                          list_tables(context.control.get(), entity.lake_schema, entity.name).at(0));
    folders.push_back(to_write.back().second.folder);
    // A side table may be new, and then has no folder yet. All of them are inside the folder of the schema.
    if (!landing.side_table_writes.empty()) folders.push_back((folders.back() / "..").lexically_normal());
  }
  if (to_write.empty()) return commit_unchanged_landings(context.control.get(), info.unchanged);

  const std::string names =
      join_mapped(to_write, ", ", [](const auto& entry) { return entry.first->entity.name; });
  // If another load commits while these are written, the commit collides once. For a few rows, that costs
  // more than writing them.
  std::optional<CommitTurn> turn;
  if (std::ranges::all_of(to_write, [&](const auto& entry) {
        return is_quick_to_write(context, *entry.first, entry.second);
      }))
    turn.emplace(context.control, context.job.run.id);
  context.lake.commit(context.load.name.text() + ": " + names, info, folders, [&] {
    for (const auto& [landing, table] : to_write) write_rows(context, *landing, table);
  });
}

}  // namespace freshet::loader
