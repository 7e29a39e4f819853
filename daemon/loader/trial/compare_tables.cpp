#include "loader/trial/compare_tables.h"

#include <fmt/core.h>

#include <algorithm>

#include "loader/duckdb/lossless_cast.h"
#include "loader/duckdb/sql_text.h"
#include "loader/trial/compare_rows.h"
#include "loader/trial/private_columns.h"
#include "loader/vault/vault_plan.h"
#include "text/strings.h"

namespace freshet::loader {
namespace {

// What the comparison must know about a table, for an entity and for a table of a vault.
struct TriedTable {
  std::string schema;
  std::string name;
  std::vector<std::string> key;
  std::set<std::string> ignored_columns;  // They say when and from where a row came. In lower case.
  std::string versioned_by;               // Of the rows with the same value here, only the latest count.
  bool has_private_key = false;
};

TriedTable tried_table_of(const Entity& entity) {
  TriedTable table{entity.lake_schema, entity.name, {}, {file_column, operation_column, position_column}};
  for (const std::string& column : entity.primary_key) table.key.push_back(entity.lake_column_name(column));
  return table;
}

// A hub is compared by its business key, which a reader can recognise. Its hash key then shows as a changed
// column if the hashing has changed.
TriedTable tried_table_of(const Vault& vault, const VaultTable& table, bool has_private_key) {
  TriedTable tried{vault.schema,
                   table.table_name(),
                   table.kind == VaultTable::Kind::hub ? table.key : std::vector{table.hash_key()},
                   {load_date_column, record_source_column, lower_case("hd_" + table.name)},
                   table.parent.empty() ? "" : table.hash_key(),
                   has_private_key};
  tried.key.insert(tried.key.end(), table.multi_active.begin(), table.multi_active.end());
  if (table.kind == VaultTable::Kind::pit) {
    tried.ignored_columns.insert("load_end_date");
    for (const std::string& input : table.inputs)
      tried.ignored_columns.insert(lower_case(pit_load_date_column(input)));
  }
  return tried;
}

std::string current_rows_sql(const TriedTable& tried, const LakeTable& table) {
  std::string rows = "from " + lake_table_name(table.schema, table.name);
  if (table.find(deleted_at_column) != nullptr) rows += " where _deleted_at is null";
  if (!tried.versioned_by.empty() && table.find(tried.versioned_by) != nullptr)
    rows += fmt::format(" qualify rank() over (partition by {} order by {} desc) = 1",
                        quote_identifier(tried.versioned_by), load_date_column);
  return "(" + rows + ")";
}

class TableComparer {
 public:
  TableComparer(LoadContext& context, const TriedTable& tried, const LakeTable& table, const LakeTable& live,
                TableComparison& comparison)
      : context_{context}, tried_{tried}, table_{table}, live_{live}, comparison_{comparison} {}

  void compare() {
    compare_columns();
    input_.is_sample = trial().row_limit.has_value();
    choose_key();
    if (const std::string why = why_rows_cannot_be_compared(); !why.empty())
      return comparison_.notes.push_back("its rows, because " + why);
    input_.rows = rows_sql(table_);
    input_.live_rows = rows_sql(live_);
    compare_rows(context_.duckdb, input_, comparison_);
  }

 private:
  [[nodiscard]] const Trial& trial() const { return context_.job.loader().trial.value(); }

  [[nodiscard]] bool is_data(const ColumnDefinition& column) const {
    return !is_metadata_column(column.name) && !tried_.ignored_columns.contains(lower_case(column.name));
  }

  void compare_columns() {
    std::set<std::string> private_columns = private_columns_of_live_table(context_, table_);
    private_columns.merge(private_columns_of_live_table(context_, live_));
    for (const ColumnDefinition& column : table_.columns) {
      if (!is_data(column)) continue;
      const ColumnDefinition* live = live_.find(column.name);
      if (live == nullptr || live->type != column.type)
        comparison_.columns.push_back({column.name, live != nullptr ? live->type : "", column.type});
      if (live == nullptr) continue;
      if (trial().lacks_live_key && table_.mask_of(column.name) == Mask{Mask::Kind::hash}) {
        comparison_.notes.push_back(column.name + ", because its hashes need the live lake's key");
        continue;
      }
      input_.schema.columns.push_back(
          {.name = column.name, .type = wider_type(live->type, column.type).value_or("VARCHAR")});
      if (tried_.has_private_key || private_columns.contains(lower_case(column.name)))
        input_.schema.private_columns.insert(column.name);
    }
    for (const ColumnDefinition& column : live_.columns) {
      if (is_data(column) && table_.find(column.name) == nullptr)
        comparison_.columns.push_back({column.name, column.type, ""});
    }
  }

  void choose_key() {
    const std::vector<ColumnMapping>& columns = input_.schema.columns;
    for (const std::string& name : tried_.key) {
      const auto found = std::ranges::find(
          columns, lower_case(name), [](const ColumnMapping& column) { return lower_case(column.name); });
      if (found == columns.end()) return input_.key.clear();
      input_.key.push_back(static_cast<std::size_t>(found - columns.begin()));
    }
  }

  [[nodiscard]] std::string why_rows_cannot_be_compared() const {
    if (live_.find(position_column) != nullptr && table_.find(position_column) == nullptr)
      return "the live table is a log of changes, and a trial reads only the source's current rows";
    if (input_.schema.columns.empty()) return "the two tables have no column in common";
    if (input_.is_sample && input_.key.empty())
      return "--limit needs a primary_key that both tables have, to find the same rows in the live table";
    return "";
  }

  [[nodiscard]] std::string rows_sql(const LakeTable& table) const {
    const std::string list = join_mapped(input_.schema.all_indexes(), ", ", [this](std::size_t index) {
      const ColumnMapping& column = input_.schema.columns[index];
      return fmt::format("stored.{}::{} as {}", quote_identifier(column.name), column.type,
                         column_alias(index));
    });
    return fmt::format("(select {} from {} as stored)", list, current_rows_sql(tried_, table));
  }

  LoadContext& context_;
  const TriedTable& tried_;
  const LakeTable& table_;
  const LakeTable& live_;
  TableComparison& comparison_;
  RowsToCompare input_;
};

std::vector<TriedTable> tried_tables_of(LoadContext& context) {
  std::vector<TriedTable> tables;
  if (const Vault* vault = context.load.vault()) {
    const bool has_private_key = vault_reads_private_columns(context, *vault, false);
    for (const VaultTable& table : vault->tables)
      tables.push_back(tried_table_of(*vault, table, has_private_key));
  }
  for (const Entity& entity : context.load.checked_tables()) tables.push_back(tried_table_of(entity));
  return tables;
}

// The catalog knows how many rows a table has, but not how many of them are current.
std::int64_t count_current_rows(DuckDb& duckdb, const TriedTable& tried, const LakeTable& table) {
  const bool has_only_current_rows = tried.versioned_by.empty() && table.find(deleted_at_column) == nullptr;
  return has_only_current_rows ? table.rows : duckdb.count(current_rows_sql(tried, table));
}

}  // namespace

void write_comparisons_with_live_tables(LoadContext& context) {
  std::vector<TableComparison> comparisons;
  for (const TriedTable& tried : tried_tables_of(context)) {
    std::optional<LakeTable> table = context.find_table(tried.schema, tried.name);
    if (!table) continue;
    TableComparison& comparison = comparisons.emplace_back(
        TableComparison{tried.name, count_current_rows(context.duckdb, tried, *table)});
    const std::optional<LakeTable> live = context.find_live_table(tried.name);
    if (!live) continue;
    comparison.has_live_table = true;
    comparison.live_rows = count_current_rows(context.duckdb, tried, *live);
    table->column_comments = read_column_comments(context.control.get(), *table);
    TableComparer{context, tried, *table, *live, comparison}.compare();
  }
  write_table_comparisons(context.job.database.state_dir, context.load.name, comparisons);
}

}  // namespace freshet::loader
