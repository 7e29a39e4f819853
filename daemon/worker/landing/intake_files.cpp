#include <fmt/format.h>

#include "contract/sources.h"
#include "contract/spelling.h"
#include "worker/appender.h"
#include "worker/failure.h"
#include "worker/files/file_source.h"
#include "worker/landing/intake.h"
#include "worker/output.h"
#include "worker/sql_text.h"

namespace freshet::worker {
namespace {

// With another, every file is read again.
std::string fingerprint_of_files(const Entity& entity) {
  const FileOptions& files = entity.files.value();
  const std::string columns = each(entity.columns, ",", [](const auto& entry) {
    return entry.second.type.empty() && !entry.second.exclude ? "" : entry.first + " " + entry.second.type;
  });
  return sha256_of(fmt::format(
      "{}\n{}\n{}\n{} {} {} {} {} {} {} {} {}", entity.lake_table(), way_of_writing(entity), columns,
      files.encoding, files.separator, files.skip_rows.value_or(-1), files.sheet, files.records,
      files.decimal_mark, files.date_order ? word_for(date_order_words, *files.date_order) : "",
      fmt::join(files.null_values, ","), files.total_rows == FileOptions::Totals::skip));
}

// Where a file that is left out would take its rows with it, the run is better tried again.
void account_for_waiting(const Entity& entity, const std::vector<std::string>& waiting) {
  if (waiting.empty()) return;
  if (entity.extract == Entity::Extract::full || entity.deletes.by == Deletes::By::scan)
    throw std::runtime_error{waiting.front() +
                             " is still being written, and this entity needs all of its files"};
  for (const std::string& name : waiting)
    say(fmt::format("{}: {} is still being written, and waits for the next run", entity.name, name));
}

// A file's rejected rows replace those that it had before. `files` is a condition on `file`.
void plan_rejects(Workshop& workshop, Delivery& delivery, const std::vector<BadRow>& rows,
                  const std::string& files) {
  const Entity& entity = delivery.entity;
  const std::string table = lake_table_name(entity.lake_schema, entity.rejected_name());
  Duck& duck = workshop.duck;
  duck.hold("rejects", "select '' as file, 0::bigint as line, '' as reason, '' as text limit 0");
  Appender appender{duck, "rejects"};
  for (const auto& [file, line, reason, text] : rows)
    appender.add_row({file, std::to_string(line), reason, text});
  appender.flush();
  delivery.changes.rows.rejected = std::ssize(rows);
  delivery.changes.rows.read += std::ssize(rows);

  std::string stored = "(from rejects limit 0)";
  if (workshop.find_table(entity.lake_schema, entity.rejected_name())) {
    stored = fmt::format("(select file, line, reason, text from {} where {})", table, files);
  } else {
    delivery.define_rejects = {
        fmt::format("create table {} (file varchar, line bigint, reason varchar, text varchar, {} varchar, "
                    "{} timestamptz, {} bigint)",
                    table, source_column, loaded_at_column, load_id_column)};
  }
  if (duck.count(
          fmt::format("((from rejects except from {0}) union (from {0} except from rejects))", stored)) == 0)
    return;
  delivery.write_rejects = {fmt::format("delete from {} where {}", table, files),
                            fmt::format("insert into {} select *, {} from rejects", table,
                                        metadata_of(workshop.load.name, workshop.job.run.id, delivery.now))};
}

// Those that are new or have changed. It notes them in the delivery, with the watermark that they make.
std::vector<std::string> choose_files(Workshop& workshop, Delivery& delivery,
                                      const std::vector<FoundFile>& ready) {
  const Entity& entity = delivery.entity;
  const bool is_full = entity.extract == Entity::Extract::full;
  FileStamps landed;
  if (!delivery.before.watermark.empty())
    landed = read_landed_files(workshop.control.get(), workshop.load.name, entity.name);
  std::vector<std::string> chosen;
  std::optional<Instant> newest = parse_rfc3339(delivery.before.watermark);
  // A later file may have deleted what an earlier one would now bring back.
  const bool later_files_follow = entity.deletes.by == Deletes::By::flag && !entity.keep_deleted;
  for (const FoundFile& file : ready) {
    if (landed[file.name] == file.stamp &&
        !(later_files_follow && !chosen.empty() && chosen.back() < file.name))
      continue;
    chosen.push_back(file.name);
    newest = std::max(newest.value_or(file.modified), file.modified);
    if (!is_full) delivery.files.emplace(file.name, file.stamp);
  }
  if (newest && !is_full) delivery.after.watermark = format_utc(*newest);
  return chosen;
}

// For a run with no file to read, which may still have deletes to find.
std::vector<SourceColumn> columns_of(const LakeTable& table) {
  std::vector<SourceColumn> columns;
  for (const auto& [name, type] : table.columns) {
    if (!is_metadata_column(name)) columns.push_back({name, type});
  }
  return columns;
}

}  // namespace

Delivery take_in_files(Workshop& workshop, const Entity& entity, const EntityState& state) {
  const fs::path folder = source_address(workshop.load.landing()->connection);
  const auto [ready, waiting] = find_files(folder, entity.files.value());
  account_for_waiting(entity, waiting);
  const bool is_full = entity.extract == Entity::Extract::full;
  if (ready.empty() && waiting.empty()) {
    const std::string none = fmt::format("no file in {} matches {}", folder.string(), entity.files->path);
    if (is_full && !entity.allow_empty)
      throw bad_configuration(none + "; if that can be right, give allow_empty: true");
    say(entity.name + ": " + none);
  }

  std::optional<LakeTable> table = workshop.find_table(entity);
  Delivery delivery{
      .entity = entity, .before = state, .after = {"", fingerprint_of_files(entity)}, .now = host_now()};
  if (is_full || !table || state.fingerprint != delivery.after.fingerprint) delivery.before.watermark.clear();
  const std::vector<std::string> chosen = choose_files(workshop, delivery, ready);

  FileSource source{workshop.duck, ready, workshop.scratch.folder() / "files"};
  std::vector<SourceColumn> columns = source.describe_only(entity, chosen);
  if (columns.size() == 1) {  // Only the file's name: there is no file, or no row of JSON.
    if (!table || (chosen.empty() && !is_full && entity.deletes.by != Deletes::By::scan)) return delivery;
    columns = columns_of(*table);
  }
  delivery.shape = plan_shape(entity, std::move(columns), std::move(table));
  const Shape& shape = delivery.shape;
  std::optional<Cursor> cursor;
  if (!entity.cursor.empty()) cursor.emplace(entity, shape, source);

  const bool is_everything = is_full && entity.write != Entity::Write::append;
  const Filter filter =
      is_everything ? Filter{} : Filter{{.column = shape.place_of(file_column, "file"), .one_of = chosen}};
  Reader reader{workshop.duck, source, entity, workshop.job.lake.watched};
  delivery.batch = read_whole(workshop, reader, delivery, filter);
  const std::vector<BadRow> bad_rows = source.bad_rows();
  delivery.changes =
      plan_changes(workshop, {workshop.duck, &reader, entity, shape, version_order(entity, shape, cursor),
                              filter, delivery.batch, false, delivery.now,
                              state.fingerprint != delivery.after.fingerprint, !bad_rows.empty()});
  if (entity.files->quarantine)
    plan_rejects(workshop, delivery, bad_rows, is_everything ? "true" : is_one_of("file", chosen));
  return delivery;
}

}  // namespace freshet::worker
