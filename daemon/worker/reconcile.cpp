#include <fmt/core.h>

#include "contract/spelling.h"
#include "worker/landing/changes.h"
#include "worker/output.h"
#include "worker/sql_text.h"
#include "worker/tasks.h"
#include "worker/workshop.h"

namespace freshet::worker {
namespace {

constexpr int examples_shown = 10;

// Rows of (kind, example): missing from the lake, a ghost in it, or differing.
std::string differences(const Extract& extract) {
  const Shape& shape = extract.shape;
  const std::string stored = "(from " + shape.stored() + " where _deleted_at is null)";
  const std::string columns = list_of(shape.all());
  if (extract.entity.write == Entity::Write::merge) {
    const Places key = shape.places_of(extract.entity.primary_key, "primary_key");
    return fmt::format(R"(
        select case when s._load_id is null then 'missing' when b.gone is null then 'ghost' when count(*) over (partition by {4}) > 1 then 'ghost' else 'differing' end as kind,
               {0} as example
        from (from {1} where not gone) as b
        full join {2} as s using ({4})
        qualify s._load_id is null or b.gone is null or not ({3}) or count(*) over (partition by {4}) > 1)",
                       shape.shown(key), latest_rows(extract), stored,
                       same(extract.compared(), "b", "s", "is not distinct from"), list_of(key));
  }
  // An appended table keeps what the source has since changed or deleted, and is meant to.
  const bool has_key = !extract.entity.primary_key.empty();
  const Places shown = has_key ? shape.places_of(extract.entity.primary_key, "primary_key") : shape.all();
  const std::string sides = fmt::format(R"(
      select 'missing' as kind, {0} as example from (from {2} except all select {1} from {3})
      union all
      select 'ghost', {0} from (select {1} from {3} except all from {2}) where {4})",
                                        shape.shown(shown), columns, extract.batch.relation, stored,
                                        extract.entity.write != Entity::Write::append);
  return has_key ? fmt::format(
                       "select case when count(distinct kind) > 1 then 'differing' else min(kind) end as "
                       "kind, example from ({}) group by example",
                       sides)
                 : sides;
}

// Rows of (kind, count, examples as text, all that as JSON).
std::vector<Cells> compare(Workshop& workshop, const Entity& entity) {
  if (entity.extract == Entity::Extract::cdc && entity.write == Entity::Write::append)
    throw std::runtime_error{
        entity.name + " is a log of changes, and has nothing to be compared with; name another entity"};
  const std::unique_ptr<Source> source = workshop.open_source(entity);
  std::vector<SourceColumn> columns = source->describe(entity);
  const Shape shape = plan_shape(entity, std::move(columns), workshop.find_table(entity));
  std::optional<Cursor> cursor;
  if (!entity.cursor.empty()) cursor.emplace(entity, shape, *source);
  Reader reader{workshop.duck, *source, entity, false};
  const Extract extract{workshop.duck,
                        &reader,
                        entity,
                        shape,
                        version_order(entity, shape, cursor),
                        {},
                        reader.into_table("batch", shape.columns, {})};
  return workshop.duck.query(fmt::format(R"(
      select kind, count, array_to_string(examples, '; '), json_object('entity', {}, 'kind', kind, 'count', count, 'examples', examples)
      from (select kind, count(*) as count, min(example, {}) as examples from ({}) group by kind)
      order by kind desc)",
                                         literal(entity.name), examples_shown, differences(extract)));
}

}  // namespace

int reconcile(const Job& job) {
  Workshop workshop{job, Lake::Use::read};
  say_on_standard_error();
  std::vector<std::string> objects;
  for (const Entity* entity : workshop.entities()) {
    const std::vector<Cells> found = compare(workshop, *entity);
    if (found.empty() && !job.lake.json) fmt::print("{}: the lake equals the source\n", entity->name);
    for (const Cells& row : found) {
      objects.push_back(*row[3]);
      if (!job.lake.json)
        fmt::print("{}: {} {}: {}{}\n", entity->name, *row[1], *row[0], abridge(*row[2], 1'000),
                   std::stoll(*row[1]) > examples_shown ? "; ..." : "");
    }
  }
  if (job.lake.json)
    fmt::print("[{}]\n", each(objects, ",", [](const std::string& object) { return "\n  " + object; }));
  return objects.empty() ? 0 : 1;
}

}  // namespace freshet::worker
