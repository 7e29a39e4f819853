// A version of a multi-active satellite is the whole set of a key's rows, all with one load_date. So a row
// that has left the set needs no marker, and a pit finds the set with the same join as any other version.
#include <fmt/core.h>

#include "loader/duckdb/column_aliases.h"
#include "loader/duckdb/sql_text.h"
#include "loader/vault/current_rows.h"
#include "loader/vault/source_batch.h"
#include "loader/vault/table_sql.h"

namespace freshet::loader {
namespace {

// The rows of a set have different hashdiffs. Unlike a list of them, this aggregate can spill to disk.
constexpr const char* set_hash_sql = "bit_xor(md5_number(compared))";

// For each changed key, the hash and the load_date of its latest set. A column that the source lacks is not
// compared, and a stored hashdiff is not used once the satellite's columns or types have changed.
std::string latest_sets_sql(const VaultSourceBatch& batch, const VaultTablePlan& target) {
  const bool uses_stored_hashdiffs = !target.record.reshaped && batch.landing.provenance.lacks.empty();
  return fmt::format(
      R"((
      select hk, {} as set_hash, max(load_date) as load_date
      from (select hk, {} as compared, load_date from {} semi join changed_groups on hk = grp
            qualify load_date = max(load_date) over (partition by hk))
      group by hk))",
      set_hash_sql,
      uses_stored_hashdiffs ? "hd" : hashdiff_sql(batch.hash, comparable_columns(batch, target)),
      all_vault_rows_sql(target));
}

}  // namespace

void add_multi_active_versions(VaultSourceBatch& batch, const VaultTablePlan& target) {
  const std::string in_set = column_aliases(target.multi_active_columns);
  RowsThatMustAgree one_row{fmt::format("{{hk: hk, in_set: row({})}}", in_set), "hd", batch.key()};
  ColumnIndexes identity = batch.feed.key;
  for (const std::size_t index : target.multi_active_columns) {
    one_row.shown.push_back({column_alias(index)});
    identity.push_back(index);
  }
  one_row.advice = "add a column to multi_active";
  if (batch.has_duplicate_keys) require_ordered_versions(batch, one_row);

  const std::string current_rows = current_source_rows_sql(batch, identity);
  find_changed_groups(batch, target, {"hk", batch.feed.record.key, "hk"}, current_rows);
  const std::vector<std::string>& lacks = batch.landing.provenance.lacks;
  batch.duckdb.create_temp_table(
      "active_rows", fmt::format(R"(
      select *, {} as compared
      from (select *, {} as hd from {} semi join changed_groups on hk = grp)
      qualify row_number() over (partition by hk, {} order by {}, hd desc) = 1)",
                                 lacks.empty() ? "hd" : batch.hashdiff(target, lacks), batch.hashdiff(target),
                                 current_rows, in_set, latest_first_sql(batch.landing)));
  batch.duckdb.execute(fmt::format(
      R"(
      insert into {} by name
      select hk, hd, {}{} as record_source, load_date
      from active_rows as fresh
      join (select hk, {} as load_date
            from (select hk, {} as set_hash from active_rows group by hk) as active left join {} as latest using (hk)
            where active.set_hash is distinct from latest.set_hash) using (hk))",
      target.added_rows_table, satellite_values_sql(target), quote_literal(batch.feed.source->text()),
      group_load_date_sql(batch, "latest.load_date"), set_hash_sql, latest_sets_sql(batch, target)));
}

}  // namespace freshet::loader
