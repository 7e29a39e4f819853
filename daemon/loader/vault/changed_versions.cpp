#include "loader/vault/changed_versions.h"

#include <fmt/core.h>

#include "loader/duckdb/sql_text.h"
#include "loader/vault/table_sql.h"

namespace freshet::loader {

std::string latest_versions_sql(const VaultTablePlan& target, const std::string& only,
                                const std::string& stored_hashdiff, const std::string& fresh_hashdiff) {
  const std::string filter = only.empty() ? "" : "semi join " + only + " using (hk)";
  return fmt::format(R"((
      select hk, arg_max(hd, load_date) as hd, max(load_date) as load_date
      from (select hk, {0} as hd, load_date from {1} {3} union all select hk, {4}, load_date from {2} {3})
      group by hk))",
                     stored_hashdiff, stored_vault_rows_sql(target), target.added_rows_table, filter,
                     fresh_hashdiff);
}

// A version's load_date is its _loaded_at, but always at least a microsecond after the version before it. For
// the nth new version of a key, that is n microseconds after the greatest "_loaded_at minus n" so far.
void insert_changed_satellite_versions(const VaultSourceBatch& batch, const VaultTablePlan& target,
                                       const std::string& rows, const std::string& values,
                                       const std::string& latest) {
  batch.duckdb.execute(fmt::format(R"(
      insert into {0} by name
      with changed as (
          select fresh.*, epoch_us(latest.load_date) as after
          from {1} as fresh left join {2} as latest using (hk)
          qualify fresh.hd is distinct from coalesce(lag(fresh.hd) over (partition by hk order by _load_id, version nulls first, fresh.hd), latest.hd)
      ), numbered as (
          select *, row_number() over (partition by hk order by _load_id, version nulls first, hd) as n from changed)
      select hk, hd, {3}{4} as record_source,
             make_timestamptz(n + greatest(after, max(epoch_us(_loaded_at) - n) over (partition by hk order by n))) as load_date
      from numbered as fresh)",
                                   target.added_rows_table, rows, latest, values,
                                   quote_literal(batch.feed.source->text())));
}

void add_satellite_versions_for_unique_keys(const VaultSourceBatch& batch, const VaultTablePlan& target,
                                            const std::string& values, const std::string& latest) {
  batch.duckdb.execute(fmt::format(R"(
      insert into {} by name
      select hk, fresh.hd, {}{} as record_source, make_timestamptz(greatest(epoch_us(_loaded_at), epoch_us(latest.load_date) + 1)) as load_date
      from {} as fresh left join {} as latest using (hk)
      where fresh.hd is distinct from latest.hd)",
                                   target.added_rows_table, values, quote_literal(batch.feed.source->text()),
                                   batch.rows, latest));
}

}  // namespace freshet::loader
