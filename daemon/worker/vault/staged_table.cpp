#include "worker/vault/staged_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "contract/spelling.h"
#include "worker/lake.h"
#include "worker/sql_text.h"

namespace freshet::worker {

StagedTable::StagedTable(LakeTable table, std::map<std::string, std::string> column_comments)
    : shape_{.table = std::move(table)}, column_comments_{std::move(column_comments)} {
  for (const auto& [name, type] : this->table().columns) {
    if (!is_metadata_column(name)) shape_.columns.push_back({.name = name, .type = type});
  }
}

Comment StagedTable::comment_on(std::size_t place) const {
  const auto found = column_comments_.find(lower_case(shape_.columns.at(place).name));
  return found == column_comments_.end() ? Comment{} : parse_comment(found->second);
}

// The empty half of the union supplies the columns that were added later.
std::string StagedTable::rows_at(std::int64_t snapshot, const SourceLanding& landing) const {
  return fmt::format(
      R"((select *, {} as version from (
          select {}, _load_id, _loaded_at
          from (select {}, null as _deleted_at where false union all by name from {} at (version => {}))
          where _deleted_at is null)))",
      version_by(landing.provenance.ordered_by),
      each(shape_.all(), ", ",
           [this](std::size_t place) {
             const Column& column = shape_.columns[place];
             return fmt::format("{}::{} as {}", identifier(column.name), column.type, at(place));
           }),
      each(shape_.columns, ", ", [](const Column& column) { return "null as " + identifier(column.name); }),
      lake_table_name(table().schema, table().name), snapshot);
}

std::string StagedTable::versions_at(std::int64_t snapshot, const SourceLanding& landing) const {
  if (!is_a_log_of_changes(landing)) return rows_at(snapshot, landing);
  return fmt::format("(from {} where {} not in ('delete', 'truncate'))", rows_at(snapshot, landing),
                     operation());
}

std::string StagedTable::version_by(const std::vector<std::string>& names) const {
  if (names.empty()) return "0";
  const Places places = shape_.places_of(names, "cursor");
  const bool is_text = std::ranges::any_of(
      places, [this](std::size_t place) { return shape_.columns[place].type == "VARCHAR"; });
  if (!is_text || names.front() == file_column || names.front() == position_column)
    return "greatest(" + list_of(places) + ")";
  // A cursor that is text holds times or numbers.
  const auto greatest_as = [&places](const char* type) {
    return each(places, ", ", [type](std::size_t place) {
      return fmt::format("try_cast({}::varchar as {})", at(place), type);
    });
  };
  return fmt::format("{{number: greatest({}), time: greatest({})}}", greatest_as("hugeint"),
                     greatest_as("timestamptz"));
}

bool is_a_log_of_changes(const SourceLanding& landing) {
  return landing.provenance.ordered_by == std::vector<std::string>{position_column};
}

}  // namespace freshet::worker
