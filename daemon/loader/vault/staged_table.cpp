#include "loader/vault/staged_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "loader/duckdb/sql_text.h"
#include "loader/duckdb/types.h"
#include "loader/sources/column.h"
#include "text/strings.h"

namespace freshet::loader {

VaultStagingTable::VaultStagingTable(LakeTable table, std::map<std::string, std::string> column_comments,
                                     std::vector<DatedSchemaChange> changes)
    : schema_{.table = std::move(table)},
      column_comments_{std::move(column_comments)},
      changes_{std::move(changes)} {
  for (const auto& [name, type] : this->table().columns) {
    if (!is_metadata_column(name)) schema_.columns.push_back({.name = name, .type = type});
  }
  std::set<std::string> taken;
  for (const ColumnMapping& column : schema_.columns) taken.insert(lower_case(column.name));
  for (const ColumnMapping& column : schema_.columns) {
    std::vector<std::string>& names = names_.emplace_back(1, column.name);
    for (const DatedSchemaChange& change : changes_) {
      if (!change.name_before.empty() && lower_case(change.column) == lower_case(names.back()) &&
          taken.insert(lower_case(change.name_before)).second)
        names.push_back(change.name_before);
    }
  }
}

std::vector<std::string> VaultStagingTable::current_names(std::vector<std::string> names) const {
  for (const std::vector<std::string>& of_a_column : names_) {
    if (of_a_column.size() == 1) continue;
    const std::set<std::string> known = lower_case_set(of_a_column);
    std::ranges::replace_if(
        names, [&known](const std::string& name) { return known.contains(lower_case(name)); },
        of_a_column.front());
  }
  return names;
}

LakeComment VaultStagingTable::comment_on(std::size_t index) const {
  const auto found = column_comments_.find(lower_case(schema_.columns.at(index).name));
  LakeComment comment = found == column_comments_.end() ? LakeComment{} : parse_lake_comment(found->second);
  comment.mask.reset();  // The vault's older versions may not have the mask.
  return comment;
}

std::vector<DatedSchemaChange> VaultStagingTable::type_changes(std::size_t index, RunId run) const {
  std::vector<DatedSchemaChange> found;
  std::ranges::copy_if(changes_, std::back_inserter(found), [&](const DatedSchemaChange& change) {
    return change.run > run && !change.before.empty() && !change.after.empty() &&
           change.before != change.after &&
           lower_case_set(names_of(index)).contains(lower_case(change.column));
  });
  return found;
}

std::string VaultStagingTable::unconvertible_text_sql(std::size_t index, const VaultSourceLanding& landing,
                                                      RunId seen) const {
  if (std::ranges::count(type_changes(index, landing.run), "VARCHAR", &SchemaChange::before) == 0) return "";
  const ColumnMapping& column = schema_.columns[index];
  const std::string typed = fmt::format("try_cast(text as {})", column.type);
  const bool may_round = is_integer_type(column.type) || column.type.starts_with("DECIMAL");
  return fmt::format(
      "select text from (select {} as text from {} and _load_id > {}) where text is not null and ({} is null "
      "or {}) limit 1",
      cast_column_sql(index, "VARCHAR"), snapshot_rows_sql(landing.readable_at.value()), to_string(seen),
      typed, may_round ? typed + "::varchar::double <> try_cast(text as double)" : "false");
}

// A snapshot has the column under one of its names, and the others are NULL.
std::string VaultStagingTable::cast_column_sql(std::size_t index, const std::string& type) const {
  return fmt::format("coalesce({})", join_mapped(names_of(index), ", ", [&type](const std::string& name) {
                       return fmt::format("try_cast({} as {})", quote_identifier(name), type);
                     }));
}

// The empty half of the union supplies the columns that the snapshot does not have.
std::string VaultStagingTable::snapshot_rows_sql(std::int64_t snapshot) const {
  const std::string whole_table =
      fmt::format("{} at (version => {})", lake_table_name(table().schema, table().name), snapshot);
  return fmt::format(
      "(select {}, null as _deleted_at where false union all by name from {}) where "
      "_deleted_at is null",
      join_mapped(names_, ", ",
                  [](const std::vector<std::string>& names) {
                    return "null as " + join_mapped(names, ", null as ", quote_identifier);
                  }),
      sample_table_.empty() ? whole_table : sample_table_);
}

// `unconvertible_text_sql` has already checked the new rows. An older row may have a text that does not fit
// its type, so the casts here must not fail.
std::string VaultStagingTable::rows_at(std::int64_t snapshot, const VaultSourceLanding& landing) const {
  return fmt::format("(select *, {} as version from (select {}, _load_id, _loaded_at from {}))",
                     version_sql(landing.provenance.ordered_by),
                     join_mapped(schema_.all_indexes(), ", ",
                                 [this](std::size_t index) {
                                   return cast_column_sql(index, schema_.columns[index].type) + " as " +
                                          column_alias(index);
                                 }),
                     snapshot_rows_sql(snapshot));
}

std::string VaultStagingTable::versions_at(std::int64_t snapshot, const VaultSourceLanding& landing) const {
  if (!is_change_log(landing)) return rows_at(snapshot, landing);
  return fmt::format("(from {} where {} not in ('delete', 'truncate'))", rows_at(snapshot, landing),
                     operation());
}

ColumnIndexes VaultStagingTable::row_identity(const VaultSourceLanding& landing,
                                              const ColumnIndexes& fallback) const {
  const std::vector<std::string> names = current_names(landing.provenance.keyed_by);
  return names.empty() ? fallback : schema_.indexes_of(names, "replica identity");
}

void VaultStagingTable::use_sample(DuckDb& duckdb, std::int64_t rows) {
  sample_table_ = duckdb.unique_name("sample");
  duckdb.create_temp_table(
      sample_table_, fmt::format("from {} limit {}", lake_table_name(table().schema, table().name), rows));
}

std::string VaultStagingTable::version_sql(std::vector<std::string> names) const {
  names = current_names(std::move(names));
  // The cursor of an earlier landing may have been excluded since, which drops its column.
  std::erase_if(names, [this](const std::string& name) { return table().find(name) == nullptr; });
  if (names.empty()) return "0";
  const ColumnIndexes indexes = schema_.indexes_of(names, "cursor");
  const bool is_text = std::ranges::any_of(
      indexes, [this](std::size_t index) { return schema_.columns[index].type == "VARCHAR"; });
  if (!is_text || names.front() == file_column || names.front() == position_column)
    return "greatest(" + column_aliases(indexes) + ")";
  // A cursor that is text holds times or numbers.
  const auto greatest_as = [&indexes](const char* type) {
    return join_mapped(indexes, ", ", [type](std::size_t index) {
      return fmt::format("try_cast({}::varchar as {})", column_alias(index), type);
    });
  };
  return fmt::format("{{number: greatest({}), time: greatest({})}}", greatest_as("hugeint"),
                     greatest_as("timestamptz"));
}

bool is_change_log(const VaultSourceLanding& landing) {
  return landing.provenance.ordered_by == std::vector<std::string>{position_column};
}

}  // namespace freshet::loader
