#include "loader/vault/update_derived.h"

#include <fmt/core.h>

#include <algorithm>

#include "loader/duckdb/sql_text.h"
#include "loader/ducklake/lake_table.h"
#include "loader/vault/table_sql.h"
#include "text/strings.h"

namespace freshet::loader {
namespace {

std::string stored_name(const VaultTablePlan& target) {
  return target.stored ? lake_table_name(target.stored->schema, target.stored->name) : "";
}

// The hash keys and load dates that the input will have after the commit.
std::string rows_after_run_sql(const VaultTablePlan& input) {
  if (!input.stored) return new_vault_rows_sql(input);
  std::string columns = quote_identifier(input.record.hash_key) + ", load_date";
  for (const LinkHubRole& role : input.table->roles) columns += ", " + quote_identifier("hk_" + role.name);
  return fmt::format("(select {0} from {1} union all select {0} from {2})", columns, stored_name(input),
                     new_vault_rows_sql(input));
}

// All rows of a key are computed again, because a new version can be older than the key's latest row: one
// source's landing may begin before another's, and be committed after it.
DerivedTableChange find_pit_change(DuckDb& duckdb, const VaultTablePlan& pit) {
  const std::string hash_key = quote_identifier(pit.record.hash_key);
  duckdb.create_temp_table("changed_keys",
                           join_mapped(pit.parents, " union ", [&](const VaultTablePlan* input) {
                             return fmt::format("select {} from {}", hash_key, new_vault_rows_sql(*input));
                           }));
  const auto of_changed_keys = [&hash_key](const std::string& rows) {
    return fmt::format("(from {} semi join changed_keys using ({}))", rows, hash_key);
  };
  const DerivedTable table = pit.derived_table();
  const std::string wanted = table.rows_sql(
      [&](std::size_t index) { return of_changed_keys(rows_after_run_sql(*pit.parents[index])); });
  duckdb.create_temp_table("stored_pit_rows", "from " + of_changed_keys(stored_name(pit)));
  return find_derived_table_change(duckdb, table, wanted, "stored_pit_rows");
}

// Links only gain rows. So a path is new if any of its rows is new, and no stored path changes.
DerivedTableChange find_bridge_change(DuckDb& duckdb, const VaultTablePlan& bridge) {
  const DerivedTable table = bridge.derived_table();
  std::vector<std::string> paths;
  for (const VaultTablePlan* changed : bridge.parents) {
    if (changed->rows.inserted == 0) continue;
    paths.push_back(table.rows_sql([&](std::size_t index) {
      return bridge.parents[index] == changed ? new_vault_rows_sql(*changed)
                                              : rows_after_run_sql(*bridge.parents[index]);
    }));
  }
  return find_derived_table_change(duckdb, table, "(" + join(paths, " union ") + ")", "");
}

}  // namespace

void plan_derived_table_update(DuckDb& duckdb, VaultTablePlan& target, bool from_scratch) {
  DuckDbTransaction same_snapshot{duckdb};
  if (from_scratch || !target.follows_its_inputs) {
    const DerivedTable table = target.derived_table();
    const std::string wanted =
        table.rows_sql([&](std::size_t index) { return rows_after_run_sql(*target.parents[index]); });
    target.change = find_derived_table_change(duckdb, table, wanted, stored_name(target));
  } else if (std::ranges::any_of(target.parents,
                                 [](const VaultTablePlan* input) { return input->rows.inserted > 0; })) {
    target.change = target.table->kind == VaultTable::Kind::pit ? find_pit_change(duckdb, target)
                                                                : find_bridge_change(duckdb, target);
  }
  same_snapshot.commit();
  target.rows = target.change.rows;
}

}  // namespace freshet::loader
