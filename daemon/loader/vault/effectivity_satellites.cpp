// An effectivity satellite says which row of its link is active for each driving key. When that changes, the
// old row is closed and the new row is opened, with the same load_date.
//
// Its columns are the hash keys of the driving hubs, and then is_active.
#include <fmt/core.h>

#include <algorithm>

#include "loader/duckdb/column_aliases.h"
#include "loader/duckdb/sql_text.h"
#include "loader/vault/current_rows.h"
#include "loader/vault/source_batch.h"
#include "loader/vault/table_sql.h"
#include "text/strings.h"

namespace freshet::loader {
namespace {

struct DrivingKey {
  BusinessKeyParts parts;
  RowGroups groups;  // A group is the hash keys of the driving hubs, joined by commas. A blank key has none.
};

DrivingKey driving_key_of(const VaultSourceBatch& batch, const VaultTablePlan& target) {
  const VaultTablePlan& link = *target.parents.front();
  DrivingKey driving;
  std::vector<std::string> hash_keys;
  std::vector<std::string> stored;
  for (const std::string& name : target.table->driving_key) {
    std::size_t role = 0;
    std::size_t first = 0;
    for (; link.table->roles[role].name != name; ++role) first += link.parents[role]->key_column_count();
    BusinessKeyParts own;
    for (std::size_t part = first; part < first + link.parents[role]->key_column_count(); ++part) {
      own.push_back(batch.key()[part]);
      driving.parts.push_back(batch.key()[part]);
      driving.groups.columns.push_back(batch.feed.record.key[part]);
    }
    hash_keys.push_back(hash_key_sql(batch.hash, own));
    stored.push_back(column_alias(stored.size()));
  }
  driving.groups.of_source_row = fmt::format("(case when not {} then concat_ws(',', {}) end)",
                                             is_blank_key_sql(driving.parts), join(hash_keys));
  driving.groups.of_satellite_row = fmt::format("concat_ws(',', {})", join(stored));
  return driving;
}

// For each changed driving key that the source has, the link's row that it has last. A reset may have kept a
// row of the source out of the link.
std::string active_in_source_sql(const VaultSourceBatch& batch, const VaultTablePlan& target,
                                 const RowGroups& groups, const std::string& current_rows) {
  return fmt::format(R"((
      select grp, hk
      from (select {} as grp, hk, version, _load_id from {})
      semi join changed_groups using (grp) semi join {} using (hk)
      qualify row_number() over (partition by grp order by {}, hk desc) = 1))",
                     groups.of_source_row, current_rows, all_vault_rows_sql(*target.parents.front()),
                     latest_first_sql(batch.landing));
}

// For each changed driving key, the time of its last change, and the link's row that is active since, if any.
std::string active_in_satellite_sql(const VaultTablePlan& target, const RowGroups& groups) {
  return fmt::format(R"((
      select grp, max(load_date) as changed_at,
             case when max(load_date) filter (is_active) = changed_at then arg_max(hk, load_date) filter (is_active) end as active_hk
      from (select {} as grp, hk, {} as is_active, load_date from {}) semi join changed_groups using (grp)
      group by grp))",
                     groups.of_satellite_row, column_alias(target.table->driving_key.size()),
                     all_vault_rows_sql(target));
}

}  // namespace

void add_effectivity_rows(VaultSourceBatch& batch, const VaultTablePlan& target) {
  const auto [parts, groups] = driving_key_of(batch, target);
  require_ordered_versions(batch,
                           {groups.of_source_row, "hk", parts, "driving key", "make the driving key unique"});
  const std::string current_rows = current_source_rows_sql(batch, batch.feed.key);
  find_changed_groups(batch, target, groups, current_rows);

  const std::size_t hubs = target.table->driving_key.size();
  std::string hash_keys;
  for (std::size_t index = 0; index < hubs; ++index)
    hash_keys += fmt::format("split_part(grp, ',', {}) as {}, ", index + 1, column_alias(index));
  batch.duckdb.execute(fmt::format(
      R"(
      insert into {} by name
      select hk, {}is_active as {}, load_date, {} as record_source
      from (select grp, unnest([stored.active_hk, source.hk]) as hk, unnest([false, true]) as is_active, {} as load_date
            from {} as source full join {} as stored using (grp)
            where source.hk is distinct from stored.active_hk)
      where hk is not null)",
      target.added_rows_table, hash_keys, column_alias(hubs), quote_literal(batch.feed.source->text()),
      group_load_date_sql(batch, "stored.changed_at"),
      active_in_source_sql(batch, target, groups, current_rows), active_in_satellite_sql(target, groups)));
}

}  // namespace freshet::loader
