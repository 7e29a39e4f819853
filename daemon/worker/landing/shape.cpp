#include "worker/landing/shape.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <set>

#include "contract/spelling.h"
#include "worker/failure.h"
#include "worker/lake.h"
#include "worker/landing/conversion.h"
#include "worker/output.h"
#include "worker/sql_text.h"

namespace freshet::worker {
namespace {

using Policy = Entity::Schema;

// The lake tells no case apart, and keeps four names for itself.
void refuse_clashing_names(const std::vector<SourceColumn>& columns) {
  std::map<std::string, int> uses;
  for (const SourceColumn& column : columns) ++uses[lower_case(column.name)];
  std::vector<std::string> clashing;
  for (const SourceColumn& column : columns) {
    if (uses[lower_case(column.name)] > 1 || is_metadata_column(column.name) || column.name.empty())
      clashing.push_back(quote(column.name));
  }
  if (clashing.empty()) return;
  throw bad_configuration(
      fmt::format("the lake cannot tell the columns {} from each other or from its own; exclude them under "
                  "columns:, or rename them in a query:",
                  fmt::join(clashing, ", ")));
}

// Returns those that are to be read.
std::vector<SourceColumn> apply_options(const Entity& entity, const std::vector<SourceColumn>& source) {
  std::set<const ColumnOptions*> used;
  const auto is_listed = [&source](const std::string& name) {
    return std::ranges::count(source, name, &SourceColumn::name) > 0;
  };
  std::vector<SourceColumn> wanted;
  for (const SourceColumn& column : source) {
    // Options that are spelled exactly as another column are that one's alone.
    const bool anothers =
        !entity.columns.contains(column.name) && std::ranges::any_of(entity.columns, [&](const auto& entry) {
          return lower_case(entry.first) == lower_case(column.name) && is_listed(entry.first);
        });
    if (!anothers) used.insert(&entity.options_of(column.name));
    if (anothers || !entity.options_of(column.name).exclude) wanted.push_back(column);
  }
  for (const auto& [name, options] : entity.columns) {
    if (used.contains(&options)) continue;
    // An exclusion that is misspelt would let through what it was written to keep out.
    const auto nearest = nearest_spelling(name, source, &SourceColumn::name);
    if (nearest)
      throw bad_configuration(fmt::format(
          "columns: names {}, which the source does not have; did you mean {}?", quote(name), *nearest));
    say(fmt::format("{}: warning: columns: names {}, which the source does not have", entity.name,
                    quote(name)));
  }
  if (wanted.empty()) throw bad_configuration("it has no column to land");
  return wanted;
}

class Planner {
 public:
  Planner(const Entity& entity, Shape& shape) : entity_{entity}, shape_{shape} {}

  void add(const SourceColumn& source) {
    const std::string& asked = entity_.options_of(source.name).type;
    Column column{source, source.name, asked.empty() ? source.type : asked};
    if (column.type.empty()) column.type = "VARCHAR";
    const NamedType* known = shape_.table ? shape_.table->find(source.name) : nullptr;
    if (known != nullptr) {
      column.name = known->name;
      if (source.is_inferred && asked.empty()) column.type = holding_both(known->type, source.type);
      const bool rewrites = (source.is_inferred && asked.empty()) || asked == "VARCHAR" ||
                            (!asked.empty() && known->type == "VARCHAR");
      column.type =
          source.is_guessed && asked.empty() ? known->type : reconcile(*known, column.type, rewrites);
    } else if (shape_.table && entity_.schema != Policy::evolve) {
      differences_.push_back(fmt::format("{} {} is new", column.name, column.type));
      return;
    } else if (shape_.table) {
      shape_.changes.push_back({column.name, "", column.type});
    }
    shape_.columns.push_back(std::move(column));
  }

  void finish() {
    for (const NamedType& known : shape_.table ? shape_.table->columns : std::vector<NamedType>{}) {
      const bool lands = std::ranges::count(shape_.columns, known.name, &Column::name) > 0;
      if (lands || is_metadata_column(known.name)) continue;
      shape_.gone.push_back(known.name);
      if (entity_.options_of(known.name).exclude) {
        say(
            fmt::format("{}: warning: {} is excluded, but the lake keeps what landed of it before; to be rid "
                        "of that, drop the column there",
                        entity_.name, known.name));
      } else {
        differences_.push_back(known.name + " is gone");
      }
    }
    if (differences_.empty()) return;
    const std::string text =
        fmt::format("its columns differ from the lake's: {}", fmt::join(differences_, "; "));
    if (entity_.schema == Policy::fail)
      throw bad_data(text + ". To accept that, run it once with schema: evolve");
    say(fmt::format("{}: warning: {}", entity_.name, text));
    if (shape_.columns.empty()) throw bad_data("none of its columns is one that the lake knows");
  }

 private:
  // Returns the type that it lands as. Where that is not its own, each value is checked on the way.
  std::string reconcile(const NamedType& known, const std::string& type, bool holds_the_old) {
    const auto wider = holds_the_old ? type : widened(known.type, type);
    if (entity_.schema == Policy::evolve && wider) {
      if (*wider != known.type) shape_.changes.push_back({known.name, known.type, *wider});
      return *wider;
    }
    if (type == known.type) return type;
    if (entity_.schema == Policy::evolve && known.type != "VARCHAR") {
      throw bad_data(
          fmt::format("the column {0} is {1} now, and {2} in the lake, which cannot be widened to it; give "
                      "it type: {2} under columns: if its values allow, or else type: VARCHAR",
                      known.name, type, known.type));
    }
    differences_.push_back(fmt::format("{} is {}, and was {}", known.name, type, known.type));
    return known.type;
  }

  const Entity& entity_;
  Shape& shape_;
  std::vector<std::string> differences_;
};

}  // namespace

std::string at(std::size_t place, std::string_view alias) {
  return fmt::format("{}{}c{}", alias, alias.empty() ? "" : ".", place);
}

std::string list_of(const Places& places, std::string_view alias) {
  return each(places, ", ", [alias](std::size_t place) { return at(place, alias); });
}

const NamedType* LakeTable::find(const std::string& column) const {
  const auto found = std::ranges::find(columns, lower_case(column),
                                       [](const NamedType& known) { return lower_case(known.name); });
  return found == columns.end() ? nullptr : &*found;
}

Places Shape::all() const {
  Places places(columns.size());
  std::iota(places.begin(), places.end(), 0);
  return places;
}

std::size_t Shape::place_of(const std::string& column, const std::string& role) const {
  const auto found = std::ranges::find(columns, lower_case(column),
                                       [](const Column& known) { return lower_case(known.name); });
  if (found != columns.end()) return static_cast<std::size_t>(found - columns.begin());
  const auto nearest = nearest_spelling(column, columns, &Column::name);
  throw bad_configuration(
      fmt::format("its {} is {}, which is not one of its columns; {}", role, quote(column),
                  nearest ? "did you mean " + *nearest + "?"
                          : "they are " + each(columns, ", ", std::mem_fn(&Column::name))));
}

Places Shape::places_of(const std::vector<std::string>& names, const std::string& role) const {
  Places places;
  for (const std::string& name : names) places.push_back(place_of(name, role));
  return places;
}

std::string Shape::stored() const {
  const auto value = [this](const std::string& name, const std::string& type) {
    const NamedType* known = table ? table->find(name) : nullptr;
    if (known != nullptr && known->type == "VARCHAR")
      return converted(identifier(name), known->type, type, name);
    return fmt::format("{}::{}", known != nullptr ? identifier(name) : "null", type);
  };
  return fmt::format("(select {}, {} as _load_id, {} as _deleted_at {})",
                     each(all(), ", ",
                          [&](std::size_t place) {
                            return value(columns[place].name, columns[place].type) + " as " + at(place);
                          }),
                     value(load_id_column, "BIGINT"), value(deleted_at_column, zoned_type),
                     table ? "from " + lake_table_name(table->schema, table->name) : "where false");
}

std::string Shape::shown(const Places& places) const {
  return each(places, " || ', ' || ", [this](std::size_t place) {
    return fmt::format("{} || coalesce(left({}::varchar, 80), 'NULL')", literal(columns[place].name + " = "),
                       at(place));
  });
}

Shape plan_shape(const Entity& entity, std::vector<SourceColumn> source, std::optional<LakeTable> table) {
  source = apply_options(entity, source);
  refuse_clashing_names(source);
  Shape shape{.table = std::move(table)};
  if (shape.table && shape.table->find(load_id_column) == nullptr)
    throw bad_configuration(
        entity.lake_table() +
        " is in the lake already, and freshet did not make it; give the entity another name, or into:");
  Planner planner{entity, shape};
  for (const SourceColumn& column : source) planner.add(column);
  planner.finish();
  return shape;
}

}  // namespace freshet::worker
