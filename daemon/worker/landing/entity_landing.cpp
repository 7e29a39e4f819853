#include "worker/landing/entity_landing.h"

#include <fmt/format.h>

#include "contract/sources.h"
#include "worker/failure.h"
#include "worker/landing/definition.h"
#include "worker/sql_text.h"

namespace freshet::worker {
namespace {

using Write = Entity::Write;

Day day_of(const Job& job) {
  const Zone zone = Zone::named(job.lake.zone).value_or(Zone{});
  const Date date{zone.local(job.slot)};
  return {Zone{}.occurrence(LocalTime{date}).first, zone.occurrence(LocalTime{date}).first,
          zone.occurrence(LocalTime{date + 1}).first};
}

}  // namespace

fs::path spool_of(const Workshop& workshop) {
  return workshop.lake.data_path() / ".spool" / workshop.load.name.text();
}

EntityLanding::EntityLanding(Workshop& workshop, const Entity& entity, EntityState state)
    : workshop_{workshop}, entity_{entity}, before_{std::move(state)} {
  const std::unique_ptr<Source> source = workshop.open_source();
  std::vector<SourceColumn> columns = source->describe(entity);
  shape_ = plan_shape(entity, std::move(columns), workshop.find_table(entity));
  // Before a long read, and not after it.
  static_cast<void>(shape_.places_of(entity.primary_key, "primary_key"));
  std::optional<Cursor> cursor;
  if (!entity.cursor.empty()) cursor.emplace(entity, shape_, *source);

  after_ = {fingerprint() == before_.fingerprint && shape_.table ? before_.watermark : "", fingerprint()};
  const Filter filter = choose_rows(cursor ? &*cursor : nullptr);
  Reader reader{workshop.duck, *source, entity, workshop.job.lake.watched};
  const BootClock::time_point began = BootClock::now();
  if (filter.empty() && workshop.job.run.id != RunId{}) {
    const fs::path stem = spool_of(workshop) / fmt::format("freshet-{}-{}", to_string(workshop.job.run.id),
                                                           now_.time_since_epoch().count());
    fs::create_directories(stem.parent_path());
    batch_ =
        reader.into_files(stem, shape_.columns, metadata_of(workshop.load.name, workshop.job.run.id, now_));
  } else {
    batch_ = reader.into_table("batch", shape_.columns, filter);
  }
  if (BootClock::now() - began > 10s) workshop.control.drop();

  const Extract extract{workshop.duck, reader, entity,        shape_, cursor ? &*cursor : nullptr,
                        filter,        batch_, is_backfill(), now_};
  if (entity.extract == Entity::Extract::full && filter.empty())
    extract.refuse_if_empty(batch_.rows, "its full extract");
  changes_ = plan(extract);
  changes_.rows.read += batch_.rows;
  if (cursor && entity.extract == Entity::Extract::incremental)
    after_.watermark = cursor->advance(workshop.duck, batch_, after_.watermark);
  if (is_backfill()) after_ = before_;
}

EntityLanding::~EntityLanding() {
  for (const char* table : {"batch", "latest", "fresh", "scanned", "counted", "touched", "whole", "changed"})
    duckdb_query(workshop_.duck.connection(), fmt::format("drop table if exists temp.{}", table).c_str(),
                 nullptr);
}

// A watermark holds only for the rows and the cursor that it was taken from. And a new column has values in
// rows that have not changed, so where rows are kept up to date, that calls for reading them all again.
std::string EntityLanding::fingerprint() const {
  Places places = shape_.places_of(entity_.cursor, "cursor");
  if (entity_.write != Write::append) places = shape_.all();
  const std::string columns = each(places, ",", [this](std::size_t place) {
    return shape_.columns[place].name + " " + shape_.columns[place].type;
  });
  return sha256_of(fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}", entity_.lake_table(),
                               fmt::join(entity_.table, "."), entity_.query, fmt::join(entity_.cursor, ","),
                               columns, entity_.deletes.flag, fmt::join(entity_.deletes.when, ",")));
}

Filter EntityLanding::choose_rows(const Cursor* cursor) {
  if (is_backfill() && entity_.write == Write::replace_partition) {
    const std::size_t place = shape_.place_of(entity_.partition_by, "partition_by");
    if (!is_time_type(shape_.columns[place].type))
      throw bad_configuration(
          fmt::format("a backfill replaces the day of its slot, and {} is no date", entity_.partition_by));
    return {day_of(workshop_.job).holds(place, shape_.columns[place])};
  }
  if (entity_.extract == Entity::Extract::full) return {};
  if (is_backfill() && cursor->is_time()) return cursor->within(day_of(workshop_.job));
  return after_.watermark.empty() ? Filter{} : cursor->since(after_.watermark);
}

Changes EntityLanding::plan(const Extract& extract) {
  if (entity_.write == Write::replace) return plan_replace(extract);
  if (entity_.write == Write::merge) return plan_merge(extract);
  if (entity_.write == Write::append)
    return plan_append(extract, shape_.table
                                    ? read_added_columns(workshop_.control.get(), entity_.lake_table())
                                    : std::map<std::string, RunId>{});
  if (extract.filter.empty()) extract.refuse_if_empty(batch_.rows, "a read of all its rows");
  return plan_replace_partition(extract);
}

LandingRecord EntityLanding::preview() const {
  const std::string changes = each(shape_.changes, ", ", [](const SchemaChange& change) {
    return change.before.empty()
               ? fmt::format("added {} {}", change.column, change.after)
               : fmt::format("widened {} from {} to {}", change.column, change.before, change.after);
  });
  return {.entity = entity_.name,
          .rows = changes_.rows,
          .watermark_after = after_.watermark,
          .schema_changes = shape_.table ? changes : "created " + entity_.lake_table()};
}

void EntityLanding::write() {
  const RunKey run = workshop_.job.run;
  Database& database = workshop_.control.get();
  const LandingId landing = stage_landing(
      database, run,
      {entity_, changes_.rows, before_.watermark, after_.watermark, after_.fingerprint, shape_.changes});
  define(landing);
  if (changes_.rows.change_nothing()) return land_unchanged(database, landing);

  const CatalogTable table = list_tables(database, entity_.lake_schema, entity_.name).at(0);
  const std::string message = fmt::format("{}: {}", workshop_.load.name.text(), entity_.name);
  workshop_.lake.commit(message, commit_note(run.id, landing, "rows"),
                        workshop_.lake.data_path() / table.folder, [&] { write_rows(table); });
}

void EntityLanding::define(LandingId landing) {
  Database& database = workshop_.control.get();
  const auto commit = [&](const std::vector<std::string>& all, const fs::path& folder = {}) {
    workshop_.lake.commit(fmt::format("{}: the definition of {}", workshop_.load.name.text(), entity_.name),
                          commit_note(workshop_.job.run.id, landing, "schema"), folder, [&] {
                            for (const std::string& statement : all) workshop_.duck.execute(statement);
                          });
  };
  if (const auto rewrite = widen_table(shape_)) {
    commit({*rewrite}, workshop_.lake.data_path());
    shape_.table = workshop_.find_table(entity_);
  }
  const auto comments =
      shape_.table ? read_column_comments(database, *shape_.table) : std::map<std::string, std::string>{};
  const std::vector<std::string> statements = define_table(workshop_.load, entity_, shape_, comments);
  if (statements.empty()) return;
  if (has_schema(database, entity_.lake_schema)) return commit(statements);
  try {
    std::vector<std::string> with_schema{"create schema lake." + identifier(entity_.lake_schema)};
    with_schema.insert(with_schema.end(), statements.begin(), statements.end());
    commit(with_schema);
  } catch (const DuckError&) {
    // Another load may have made it at the same moment.
    if (!has_schema(database, entity_.lake_schema)) throw;
    commit(statements);
  }
}

void EntityLanding::write_rows(const CatalogTable& table) {
  Duck& duck = workshop_.duck;
  const std::string name = lake_table_name(table.schema, table.name);
  if (changes_.to_delete) duck.execute(fmt::format("delete from {} as t {}", name, *changes_.to_delete));
  if (changes_.to_insert.empty()) return;

  if (changes_.is_whole_batch && !batch_.files.empty() && !table.partitioned) {
    const fs::path folder = workshop_.lake.data_path() / table.folder;
    fs::create_directories(folder);
    const std::string files = each(batch_.files, ", ", [&folder](const fs::path& spooled) {
      const fs::path file = folder / spooled.filename();
      fs::rename(spooled, file);
      flush_to_disk(file);
      return literal(file.string());
    });
    duck.execute(
        fmt::format("call ducklake_add_data_files('lake', {}, [{}], schema => {}, allow_missing => true, "
                    "hive_partitioning => false)",
                    literal(table.name), files, literal(table.schema)));
    return;
  }
  const std::string columns = each(shape_.all(), ", ", [this](std::size_t place) {
    return at(place) + " as " + identifier(shape_.columns[place].name);
  });
  duck.execute(fmt::format("insert into {} by name select {}, {}{} from {}", name, columns,
                           metadata_of(workshop_.load.name, workshop_.job.run.id, now_),
                           entity_.keep_deleted ? ", _deleted_at" : "", changes_.to_insert));
}

}  // namespace freshet::worker
