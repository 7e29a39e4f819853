#include "loader/vault/source_batch.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "loader/duckdb/column_aliases.h"
#include "loader/duckdb/sql_text.h"
#include "loader/reporting/errors.h"
#include "text/messages.h"

namespace freshet::loader {
namespace {

constexpr const char* batch_table = "feed_batch";

// Refuses or skips the rows whose key does not fit the hub's key_type.
void check_key_types(VaultSourceBatch& batch) {
  const VaultTableSource& feed = batch.feed;
  for (std::size_t part = 0; part < feed.key.size(); ++part) {
    if (feed.key_types[part].empty()) continue;
    const std::string column = column_alias(feed.key[part]);
    const std::string unfit = fmt::format("from {} where trim({}::varchar) <> '' and {} is null", batch.rows,
                                          column, feed.key_parts[part].value);
    if (batch.skips_bad_rows) batch.skipped_rows += batch.duckdb.execute("delete " + unfit);
    for (const TextRow& row : batch.duckdb.query(fmt::format("select {} {} limit 1", column, unfit)))
      throw bad_data_error(fmt::format(
          "its key {} holds {}, which is not a valid {}; correct it at the source, or give the "
          "{} another key_type",
          feed.record.key[part], quote(row[0].value()), feed.key_types[part], feed.key_owners[part]));
  }
}

// All rows that landed after the last landing that the feed has seen. These are the rows of this landing, and
// of any that were skipped.
std::string unseen_rows_sql(const VaultSourceBatch& batch, const VaultTablePlan& target,
                            const std::string& hash_key, const std::string& condition = "true") {
  ColumnIndexes indexes = target.satellite_columns;
  for (const std::size_t index : batch.feed.key) {
    if (std::ranges::count(indexes, index) == 0) indexes.push_back(index);
  }
  return fmt::format(
      "(select {} as hk, {} as hd, _load_id, _loaded_at, version, {} from {} where _load_id > {} and {})",
      hash_key, batch.hashdiff(target), column_aliases(indexes),
      batch.feed.staged->versions_at(batch.landing.readable_at.value(), batch.landing),
      to_string(batch.feed.record.seen_run), condition);
}

// If two keys only share the short hash, the slow path is taken, which is correct for any batch.
std::int64_t count_distinct_keys(const VaultSourceBatch& batch) {
  return batch.duckdb.count(fmt::format("(select distinct hash(hk) from {})", batch.rows));
}

// A table's first batch is usually the whole source, and copying it would take longer than all the rest. So
// if no key is in it twice, it is only read for its keys now, and goes straight into the lake at the commit.
RowCounts read_first_batch(VaultSourceBatch& batch, const VaultTablePlan& target) {
  const std::string hash_key = hash_key_sql(batch.hash, batch.key());
  const std::string is_blank = is_blank_key_sql(batch.key());
  batch.rows = unseen_rows_sql(batch, target, hash_key);
  check_key_types(batch);
  const TextRow counts =
      batch.duckdb.query(fmt::format("select count(*), count(*) filter ({}) from {}", is_blank, batch.rows))
          .at(0);
  const RowCounts rows{.read = std::stoll(counts[0].value()), .rejected = std::stoll(counts[1].value())};
  if (rows.rejected > 0) batch.rows = unseen_rows_sql(batch, target, hash_key, "not " + is_blank);
  batch.has_duplicate_keys = count_distinct_keys(batch) < rows.read - rows.rejected;
  batch.is_streamed = !batch.has_duplicate_keys;
  if (!batch.is_streamed)
    batch.duckdb.create_temp_table(batch_table, "from " + std::exchange(batch.rows, batch_table));
  return rows;
}

}  // namespace

RowCounts read_vault_source_batch(VaultSourceBatch& batch, const VaultTablePlan& target) {
  if (target.is_empty && !batch.skips_bad_rows && batch.runs_missing_a_column.empty())
    return read_first_batch(batch, target);
  batch.rows = batch_table;
  const std::string hash_key = fmt::format("case when not {} then {} end", is_blank_key_sql(batch.key()),
                                           hash_key_sql(batch.hash, batch.key()));
  const std::int64_t read =
      batch.duckdb.create_temp_table(batch_table, "from " + unseen_rows_sql(batch, target, hash_key));
  for (const RunId run : batch.runs_missing_a_column)
    batch.skipped_rows +=
        batch.duckdb.execute(fmt::format("delete from {} where _load_id = {}", batch_table, to_string(run)));
  check_key_types(batch);
  const std::int64_t keyless =
      batch.duckdb.execute(fmt::format("delete from {} where hk is null", batch_table));
  batch.has_duplicate_keys = count_distinct_keys(batch) < read - keyless - batch.skipped_rows;
  return {.read = read, .rejected = keyless};
}

void stream_first_rows(VaultTablePlan& target, const std::vector<std::string>& values,
                       const std::string& more_columns, const VaultSourceBatch& batch) {
  // In the outer select, c0 is the table's first column. In `values`, it is the source's.
  std::string inner;
  std::string outer;
  for (std::size_t index = 0; index < values.size(); ++index) {
    inner += fmt::format("({})::{} as v{}, ", values[index], target.columns[index].type, index);
    outer += fmt::format("{}v{} as {}", index == 0 ? " rename (" : ", ", index, column_alias(index));
  }
  target.streamed_rows = fmt::format(
      "(select *{}{} from (select hk, {}{}, _loaded_at as load_date, {} as record_source from {}))", outer,
      values.empty() ? "" : ")", inner, more_columns, quote_literal(batch.feed.source->text()), batch.rows);
  target.is_empty = false;
}

void store_streamed_rows(DuckDb& duckdb, VaultTablePlan& target) {
  target.is_empty = false;
  if (target.streamed_rows.empty()) return;
  duckdb.execute(fmt::format("insert into {} by name from {}", target.added_rows_table,
                             std::exchange(target.streamed_rows, "")));
}

}  // namespace freshet::loader
