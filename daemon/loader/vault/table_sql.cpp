#include "loader/vault/table_sql.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "loader/duckdb/column_aliases.h"
#include "loader/duckdb/sql_text.h"
#include "loader/duckdb/types.h"
#include "loader/ducklake/lake_table.h"
#include "loader/landing/schema_commit.h"
#include "loader/landing/schema_plan.h"
#include "loader/landing/table_ddl.h"
#include "text/strings.h"

namespace freshet::loader {
namespace {

struct VaultColumn {
  std::string alias;
  std::string name;
  std::string type;
};

std::vector<VaultColumn> all_columns(const VaultTablePlan& target) {
  std::vector<VaultColumn> all{{"hk", target.table->hash_key(), "VARCHAR"}};
  if (target.table->kind == VaultTable::Kind::satellite) all.push_back({"hd", target.hashdiff(), "VARCHAR"});
  for (std::size_t index = 0; index < target.columns.size(); ++index)
    all.push_back({column_alias(index), target.columns[index].name, target.columns[index].type});
  const VaultColumn load_date{load_date_column, load_date_column, timestamptz_type};
  if (target.table->is_derived()) {
    all.insert(all.begin() + 1, load_date);
    return all;
  }
  // Readers expect a link's dependent keys after its hubs.
  if (target.table->kind == VaultTable::Kind::link)
    std::rotate(all.begin() + 1, all.begin() + 1 + std::ssize(target.table->key), all.end());
  all.push_back(load_date);
  all.push_back({record_source_column, record_source_column, "VARCHAR"});
  return all;
}

std::string select_stored(const VaultTablePlan& target, const std::optional<LakeTable>& table) {
  std::string list = join_mapped(all_columns(target), ", ", [&table](const VaultColumn& column) {
    return fmt::format("{}::{} as {}",
                       table && table->find(column.name) != nullptr ? quote_identifier(column.name) : "null",
                       column.type, column.alias);
  });
  if (target.table->kind == VaultTable::Kind::status) list += ", c0::varchar as hd";
  return fmt::format("select {} {}", list,
                     table ? "from " + lake_table_name(table->schema, table->name) : "where false");
}

// The views name their table without a catalog or schema, so they work under any name that the lake is
// attached as.
void add_views(std::vector<std::string>& statements, const VaultTablePlan& target,
               const std::string& schema) {
  const auto add = [&](const char* suffix, const std::string& select) {
    statements.push_back(fmt::format("create or replace view {} as {}",
                                     lake_table_name(schema, target.name() + suffix), select));
  };
  const std::string table = quote_identifier(target.name());
  const std::string by_key = "partition by " + quote_identifier(target.table->hash_key());
  if (!target.table->multi_active.empty()) {
    add("_current",
        fmt::format("select * from {} qualify load_date = max(load_date) over ({})", table, by_key));
    return add("_history",
               fmt::format("select *, min(load_date) over ({} order by load_date groups between 1 following "
                           "and 1 following) as load_end_date from {}",
                           by_key, table));
  }
  add("_current", fmt::format("select * from {} qualify row_number() over ({} order by load_date desc) = 1",
                              table, by_key));
  add("_history",
      fmt::format("select *, lead(load_date) over ({} order by load_date) as load_end_date from {}", by_key,
                  table));
}

// The ghost record is in a view of its own, so that a pit changes nothing for the satellite's other readers.
void add_ghost_views(std::vector<std::string>& statements, const VaultTablePlan& pit,
                     const std::string& schema) {
  for (const VaultTablePlan* input : pit.parents) {
    if (!input->table->has_versions()) continue;
    statements.push_back(fmt::format("create view if not exists {} as select * from {} union all by name {}",
                                     lake_table_name(schema, input->name() + ghost_view_suffix),
                                     quote_identifier(input->name()), ghost_record_sql(input->record)));
  }
}

void add_comments(std::vector<std::string>& statements, LoadContext& context, const VaultTablePlan& target,
                  const std::string& table) {
  LakeComment comment{context.load.description, context.load.owner, context.load.tags};
  if (target.table->kind == VaultTable::Kind::satellite)
    comment.add_tags(parse_lake_comment(target.feeds.front().staged->table().comment).tags);
  add_comment_statement(statements, "table " + table, target.stored ? target.stored->comment : "",
                        to_text(comment));

  std::map<std::string, std::string> now;
  if (target.stored) now = read_column_comments(context.control.get(), *target.stored);
  for (std::size_t index = 0; index < target.columns.size(); ++index) {
    const std::string& name = target.columns[index].name;
    add_comment_statement(statements, fmt::format("column {}.{}", table, quote_identifier(name)),
                          now[lower_case(name)], to_text(target.comments[index]));
  }
}

}  // namespace

void create_added_rows_table(DuckDb& duckdb, const VaultTablePlan& target) {
  duckdb.create_temp_table(target.added_rows_table,
                           fmt::format("select *{} from ({})",
                                       target.table->has_versions() ? "" : ", '' as spelling, true as is_new",
                                       select_stored(target, std::nullopt)));
}

std::string stored_vault_rows_sql(const VaultTablePlan& target) {
  return "(" + select_stored(target, target.stored) + ")";
}

std::string all_vault_rows_sql(const VaultTablePlan& target) {
  return fmt::format("(select {0} from {1} union all select {0} from {2})",
                     join_mapped(all_columns(target), ", ", std::mem_fn(&VaultColumn::alias)),
                     stored_vault_rows_sql(target), target.added_rows());
}

std::string new_vault_rows_sql(const VaultTablePlan& target) {
  return fmt::format("(select {} from {}{})",
                     join_mapped(all_columns(target), ", ",
                                 [](const VaultColumn& column) {
                                   return column.alias + " as " + quote_identifier(column.name);
                                 }),
                     target.added_rows(), target.table->has_versions() ? "" : " where is_new");
}

std::optional<std::string> widen_vault_table_sql(const VaultTablePlan& target) {
  SchemaPlan schema{.table = target.stored};
  for (const auto& [name, type] : target.columns) {
    const ColumnDefinition* known = target.stored ? target.stored->find(name) : nullptr;
    if (known != nullptr && known->type != type) schema.changes.push_back({known->name, known->type, type});
  }
  return rewrite_table_statement(schema);
}

std::vector<std::string> vault_table_ddl_statements(LoadContext& context, const VaultTablePlan& target) {
  const std::string& schema = context.load.vault()->schema;
  const std::string table = lake_table_name(schema, target.name());
  std::vector<std::string> statements;
  if (!target.stored) {
    statements.push_back(fmt::format("create or replace table {} ({})", table,
                                     join_mapped(all_columns(target), ", ", [](const VaultColumn& column) {
                                       return quote_identifier(column.name) + " " + column.type;
                                     })));
    if (target.table->has_versions()) add_views(statements, target, schema);
  }
  for (const auto& [name, type] : target.columns) {
    if (target.stored && target.stored->find(name) == nullptr)
      statements.push_back(
          fmt::format("alter table {} add column {} {}", table, quote_identifier(name), type));
  }
  if (target.table->kind == VaultTable::Kind::pit && !target.follows_its_inputs)
    add_ghost_views(statements, target, schema);
  add_comments(statements, context, target, table);
  return statements;
}

}  // namespace freshet::loader
