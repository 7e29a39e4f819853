#include "loader/vault/derived_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "loader/duckdb/sql_text.h"
#include "loader/duckdb/types.h"
#include "loader/vault/hashing.h"
#include "text/strings.h"

namespace freshet::loader {
namespace {

constexpr std::string_view pit_hash_key_suffix = "_hk";
constexpr const char* ghost_load_date_sql = "timestamptz '1970-01-01 00:00:00+00'";

std::string satellite_of_pit_column(const std::string& column) {
  return column.substr(0, column.size() - pit_hash_key_suffix.size());
}

// A key has a row for the load_date of its hub or link, and for that of each version. The row points to the
// latest version of each satellite so far.
std::string pit_rows_sql(const DerivedTable& pit, const DerivedTable::RowsOfInput& rows_of) {
  const std::string hash_key = quote_identifier(pit.record.hash_key);
  std::vector<std::string> changes;
  std::string dates;
  std::string pointers;
  for (std::size_t index = 0; index < pit.inputs.size(); ++index) {
    changes.push_back(
        fmt::format("select {} as hk, load_date, {} as input from {}", hash_key, index, rows_of(index)));
    if (index == 0) continue;
    const std::string& column = pit.record.parent_keys.at(index);
    dates += fmt::format(", max(case when input = {0} then load_date end) as d{0}", index);
    pointers += fmt::format(
        ", case when max(d{0}) over so_far is null then {1} else hk end as {2}, coalesce(max(d{0}) over "
        "so_far, {3}) as {4}",
        index, ghost_hash_key_sql(pit.record.hash), quote_identifier(column), ghost_load_date_sql,
        quote_identifier(pit_load_date_column(satellite_of_pit_column(column))));
  }
  return fmt::format(R"((
      select hk as {}, load_date, lead(load_date) over so_far as load_end_date{}
      from (select hk, load_date{} from ({}) group by hk, load_date)
      window so_far as (partition by hk order by load_date rows unbounded preceding)))",
                     hash_key, pointers, dates, join(changes, " union all "));
}

std::vector<std::string> hash_key_columns_of_link(const VaultRecord& link) {
  std::vector<std::string> columns{link.hash_key};
  columns.insert(columns.end(), link.parent_keys.begin(), link.parent_keys.end());
  return columns;
}

// Two rows that both lack a hub's key have the same hash key for it, and yet nothing in common.
std::string bridge_rows_sql(const DerivedTable& bridge, const DerivedTable::RowsOfInput& rows_of) {
  std::map<std::string, std::string> known;  // By a column's name in lower case, its value as SQL.
  std::vector<std::string> hash_keys;
  std::vector<std::string> load_dates;
  std::string columns;
  std::string joins;
  for (std::size_t index = 0; index < bridge.inputs.size(); ++index) {
    const VaultRecord& link = *bridge.inputs[index];
    std::vector<std::string> conditions;
    for (const std::string& column : hash_key_columns_of_link(link)) {
      const std::string value = fmt::format("l{}.{}", index, quote_identifier(column));
      const auto [earlier, is_new] = known.emplace(lower_case(column), value);
      if (is_new) {
        columns += ", " + value;
      } else {
        conditions.push_back(fmt::format("{0} = {1} and {0} not in ({2})", value, earlier->second,
                                         blank_hash_keys_sql(bridge.record.hash)));
      }
    }
    hash_keys.push_back(known.at(lower_case(link.hash_key)));
    load_dates.push_back(fmt::format("l{}.load_date", index));
    const std::string rows = fmt::format("(from {}) as l{}", rows_of(index), index);
    joins += index == 0 ? rows : fmt::format(" join {} on {}", rows, join(conditions, " and "));
  }
  return fmt::format("(select {}(concat_ws('||', {})) as {}, greatest({}) as load_date{} from {})",
                     bridge.record.hash, join(hash_keys), quote_identifier(bridge.record.hash_key),
                     join(load_dates), columns, joins);
}

std::string row_key_sql(const VaultRecord& record) {
  return quote_identifier(record.hash_key) + ", load_date";
}

}  // namespace

std::string pit_hash_key_column(const std::string& satellite) {
  return satellite + std::string{pit_hash_key_suffix};
}

std::string pit_load_date_column(const std::string& satellite) { return satellite + "_load_date"; }

std::string ghost_record_sql(const VaultRecord& satellite) {
  return fmt::format("select {} as {}, {} as load_date, 'ghost' as record_source",
                     ghost_hash_key_sql(satellite.hash), quote_identifier(satellite.hash_key),
                     ghost_load_date_sql);
}

std::vector<ColumnDefinition> DerivedTable::columns() const {
  std::vector<ColumnDefinition> all;
  if (record.derived_as == derived_as_pit) {
    all.push_back({"load_end_date", timestamptz_type});
    for (std::size_t index = 1; index < inputs.size(); ++index) {
      const std::string& column = record.parent_keys.at(index);
      all.push_back({column, "VARCHAR"});
      all.push_back({pit_load_date_column(satellite_of_pit_column(column)), timestamptz_type});
    }
    return all;
  }
  std::set<std::string> taken;
  for (const VaultRecord* link : inputs) {
    for (const std::string& column : hash_key_columns_of_link(*link)) {
      if (taken.insert(lower_case(column)).second) all.push_back({column, "VARCHAR"});
    }
  }
  return all;
}

std::string DerivedTable::rows_sql(const RowsOfInput& rows_of) const {
  return record.derived_as == derived_as_pit ? pit_rows_sql(*this, rows_of) : bridge_rows_sql(*this, rows_of);
}

std::string DerivedTable::difference_sql(const std::string& rows, const std::string& others) const {
  const std::string list =
      row_key_sql(record) + join_mapped(columns(), "", [](const ColumnDefinition& column) {
        return ", " + quote_identifier(column.name);
      });
  // EXCEPT ALL, unlike EXCEPT, also finds a row that is stored twice.
  return fmt::format("(select {0} from {1} except all select {0} from {2})", list, rows, others);
}

bool DerivedTable::has_landed_with_its_inputs() const {
  return std::ranges::all_of(inputs, [this](const VaultRecord* input) { return input->run == record.run; });
}

DerivedTableChange find_derived_table_change(DuckDb& duckdb, const DerivedTable& table,
                                             const std::string& wanted, const std::string& stored) {
  DerivedTableChange change{duckdb.unique_name("derived")};
  change.rows.inserted = duckdb.create_temp_table(change.added, "from " + wanted);
  if (stored.empty()) return change;
  const std::string key = row_key_sql(table.record);
  change.removed = duckdb.unique_name("outdated");
  const std::int64_t removed = duckdb.create_temp_table(
      change.removed,
      fmt::format("select distinct {} from {}", key, table.difference_sql(stored, change.added)));
  change.rows.inserted -= duckdb.execute(
      fmt::format("delete from {0} where ({1}) in (select ({1}) from (from {2}) anti join {3} using ({1}))",
                  change.added, key, stored, change.removed));
  change.rows.updated =
      duckdb.count(fmt::format("{} semi join {} using ({})", change.added, change.removed, key));
  change.rows.inserted -= change.rows.updated;
  change.rows.deleted = removed - change.rows.updated;
  return change;
}

void apply_derived_table_change(DuckDb& duckdb, const VaultRecord& record, const std::string& lake_table,
                                const DerivedTableChange& change) {
  if (change.rows.updated + change.rows.deleted > 0)
    duckdb.execute(
        fmt::format("delete from {0} as stored using {1} as outdated where stored.{2} is not distinct from "
                    "outdated.{2} and "
                    "stored.load_date is not distinct from outdated.load_date",
                    lake_table, change.removed, quote_identifier(record.hash_key)));
  if (change.rows.updated + change.rows.inserted > 0)
    duckdb.execute(fmt::format("insert into {} by name from {}", lake_table, change.added));
}

}  // namespace freshet::loader
