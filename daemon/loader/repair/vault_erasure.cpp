#include "loader/repair/vault_erasure.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "control/renames.h"
#include "loader/duckdb/sql_text.h"
#include "loader/repair/historical_rows.h"
#include "loader/vault/hashing.h"
#include "loader/vault/key_types.h"
#include "loader/vault/vault_plan.h"
#include "text/strings.h"

namespace freshet::loader {
namespace {

using KeyColumns = std::span<const std::size_t>;

bool is_hub(const StoredVaultTable& table) { return table.record.parents.empty(); }
bool is_link(const StoredVaultTable& table) {
  return !is_hub(table) && !table.record.has_versions && !table.record.is_derived();
}
bool is_case_sensitive(const StoredVaultTable& hub) { return hub.record.key.ends_with("; case-sensitive"); }

// For a link, these are its dependent keys.
std::vector<ColumnDefinition> business_key_of(const StoredVaultTable& hub) {
  std::vector<ColumnDefinition> columns = hub.table.columns;
  std::erase_if(columns, [&hub](const ColumnDefinition& column) {
    return column.name == hub.record.hash_key || column.name == load_date_column ||
           column.name == record_source_column || contains_ignoring_case(hub.record.parent_keys, column.name);
  });
  return columns;
}

class VaultErasurePlanner {
 public:
  VaultErasurePlanner(LoadContext& context, const LoadName& vault, const LakeTable& source,
                      const ErasedValues& values)
      : context_{context},
        duckdb_{context.duckdb},
        source_{source},
        erased_column_{values.column()},
        names_{historical_column_names(context, source, source)},
        tables_{find_vault_tables(context, vault)} {
    for (const StoredVaultTable& table : tables_) {
      if (!is_hub(table) && !is_link(table)) continue;
      // `is_certain`: the business key is an erased value, or the key belongs to a link to such a key.
      duckdb_.create_temp_table(keys_[&table] = duckdb_.unique_name("erased_keys"),
                                "select '' as hk, false as is_certain limit 0");
    }
  }

  std::vector<TableErasure> plan() {
    for (const StoredVaultTable& table : tables_) {
      for (const VaultSourceRecord& feed : table.record.feeds) {
        if (feed.source == lower_case(source_.full_name())) collect_keys_of_feed(table, feed);
      }
    }
    for (const StoredVaultTable& table : tables_) {
      if (is_link(table)) collect_links_to_certain_keys(table);
    }
    // Whether a key can go depends on what still refers to it, so satellites come first and hubs last.
    for (const StoredVaultTable& table : tables_) {
      if (table.record.has_versions) conditions_[&table] = satellite_condition(table);
    }
    for (const auto is_of_kind : {is_link, is_hub}) {
      for (const StoredVaultTable& table : tables_) {
        if (is_of_kind(table)) conditions_[&table] = key_condition(table);
      }
    }
    std::vector<TableErasure> erasures;
    for (const StoredVaultTable& table : tables_)
      erasures.push_back(table.record.is_derived() ? derived_table_erasure(table)
                                                   : TableErasure{table.table, conditions_.at(&table)});
    return erasures;
  }

 private:
  [[nodiscard]] const StoredVaultTable& parent_of(const StoredVaultTable& table,
                                                  std::size_t index = 0) const {
    return find_parent_among(tables_, table, index);
  }

  // The tables that hold the parts of a hub's or a link's key, in order. The last is the table itself.
  [[nodiscard]] std::vector<const StoredVaultTable*> key_holders_of(const StoredVaultTable& table) const {
    std::vector<const StoredVaultTable*> hubs;
    for (std::size_t index = 0; index < table.record.parents.size(); ++index)
      hubs.push_back(&parent_of(table, index));
    hubs.push_back(&table);
    return hubs;
  }

  // A condition for the satellite's versions that have an erased value.
  [[nodiscard]] std::string has_erased_value_sql(const StoredVaultTable& satellite) const {
    for (const std::string& name : names_[erased_column_]) {
      if (satellite.table.find(name) != nullptr) return ErasedValues::equals_sql(quote_identifier(name));
    }
    return "false";
  }

  [[nodiscard]] std::string hash_key_of(const StoredVaultTable& table, KeyColumns columns) const {
    BusinessKeyParts parts;
    for (const StoredVaultTable* hub : key_holders_of(table)) {
      for (const ColumnDefinition& part : business_key_of(*hub)) {
        const std::size_t index = columns[parts.size()];
        parts.push_back({cast_to_key_type_sql(column_alias(index), source_.columns[index].type, part.type),
                         is_case_sensitive(*hub)});
      }
    }
    return hash_key_sql(table.record.hash, parts);
  }

  [[nodiscard]] ColumnIndexes key_columns_of(const StoredVaultTable& table,
                                             const VaultSourceRecord& feed) const {
    ColumnIndexes key;
    for (const std::string& name : feed.key) {
      const auto found = std::ranges::find_if(
          names_, [&name](const auto& names) { return contains_ignoring_case(names, name); });
      if (found == names_.end())
        throw std::runtime_error{fmt::format("{} is keyed by {}, which {} no longer has",
                                             table.record.lake_table, name, source_.full_name())};
      key.push_back(static_cast<std::size_t>(found - names_.begin()));
    }
    return key;
  }

  void collect_keys_of_feed(const StoredVaultTable& table, const VaultSourceRecord& feed) {
    const ColumnIndexes key = key_columns_of(table, feed);
    std::set<std::size_t> needed{key.begin(), key.end()};
    needed.insert(erased_column_);
    const std::string is_erased = ErasedValues::equals_sql(column_alias(erased_column_));
    duckdb_.create_temp_table(
        "erased_rows",
        fmt::format("select distinct * from {} where {}",
                    rows_in_any_data_file_sql(context_, source_, source_, {needed.begin(), needed.end()}),
                    is_erased));
    const auto aliased = [this](std::size_t index) {
      return quote_identifier(source_.columns[index].name) + " as " + column_alias(index);
    };
    const std::string remaining =
        fmt::format("(from (select {} from {}) where not {})", join_mapped(needed, ", ", aliased),
                    lake_table_name(source_.schema, source_.name), is_erased);
    const auto collect = [&](const StoredVaultTable& keyed, KeyColumns columns,
                             const std::string& more_keys) {
      duckdb_.execute(
          fmt::format("insert into {0} select *, false from ((select {1} from erased_rows{2}) except select "
                      "{1} from {3})",
                      keys_.at(&keyed), hash_key_of(keyed, columns), more_keys, remaining));
    };
    const StoredVaultTable& keyed = table.record.has_versions ? parent_of(table) : table;
    // The source may have lost the person long ago, and then only the satellite shows which key was theirs.
    collect(keyed, key,
            &keyed == &table
                ? ""
                : fmt::format(" union select {} from {} where {}", quote_identifier(table.record.hash_key),
                              table.sql_name(), has_erased_value_sql(table)));
    KeyColumns rest = key;
    for (const StoredVaultTable* hub : key_holders_of(keyed)) {
      const std::vector<ColumnDefinition> parts = business_key_of(*hub);
      if (hub != &keyed) collect(*hub, rest.first(parts.size()), "");
      for (std::size_t part = 0; part < parts.size(); ++part) {
        if (rest[part] == erased_column_)
          collect_certain_keys(
              *hub, ErasedValues::equals_sql(quote_identifier(parts[part].name), !is_case_sensitive(*hub)));
      }
      rest = rest.subspan(parts.size());
    }
  }

  void collect_certain_keys(const StoredVaultTable& table, const std::string& condition) {
    duckdb_.execute(fmt::format("insert into {} select {}, true from {} where {}", keys_.at(&table),
                                quote_identifier(table.record.hash_key), table.sql_name(), condition));
  }

  [[nodiscard]] std::string is_among(const std::string& column, const StoredVaultTable& table,
                                     bool only_certain) const {
    return fmt::format("{} in (select hk from {} where is_certain or {})", quote_identifier(column),
                       keys_.at(&table), !only_certain);
  }

  void collect_links_to_certain_keys(const StoredVaultTable& link) {
    for (std::size_t index = 0; index < link.record.parents.size(); ++index)
      collect_certain_keys(link, is_among(link.record.parent_keys[index], parent_of(link, index), true));
  }

  [[nodiscard]] std::string satellite_condition(const StoredVaultTable& satellite) const {
    const bool reads_source = std::ranges::count(satellite.record.feeds, lower_case(source_.full_name()),
                                                 &VaultSourceRecord::source) > 0;
    return is_among(satellite.record.hash_key, parent_of(satellite), !reads_source) +
           (reads_source ? " or " + has_erased_value_sql(satellite) : "");
  }

  // The keys are collected now, because the tables that they come from change in the same commit.
  std::string key_condition(const StoredVaultTable& table) {
    const std::string hash_key = quote_identifier(table.record.hash_key);
    std::vector<std::string> record_sources;
    for (const std::string& name : list_all_names_of_load(context_.control.get(), context_.load.name))
      record_sources.push_back(quote_literal(name + "." + source_.name));
    std::string is_unused = fmt::format("{} in ({})", record_source_column, join(record_sources));
    for (const StoredVaultTable& other : tables_) {
      for (std::size_t index = 0; index < other.record.parents.size(); ++index) {
        if (other.record.is_derived() || &parent_of(other, index) != &table) continue;
        is_unused += fmt::format(" and {} not in (select {} from {} where not ({}))", hash_key,
                                 quote_identifier(other.record.parent_keys[index]), other.sql_name(),
                                 conditions_.at(&other));
      }
    }
    const std::string removed = duckdb_.unique_name("removed_keys");
    duckdb_.create_temp_table(
        removed, fmt::format("select {} as hk from {} where {} or ({} and {})", hash_key, table.sql_name(),
                             is_among(table.record.hash_key, table, true),
                             is_among(table.record.hash_key, table, false), is_unused));
    return fmt::format("{} in (from {})", hash_key, removed);
  }

  // Removing one version also changes the rows of a pit around it, so the table is computed anew.
  TableErasure derived_table_erasure(const StoredVaultTable& table) {
    const DerivedTable derived = derived_table_among(tables_, table);
    const std::string remaining = duckdb_.unique_name("remaining");
    duckdb_.create_temp_table(remaining, "from " + derived.rows_sql([&](std::size_t index) {
      const StoredVaultTable& input = parent_of(table, index);
      return fmt::format("(from {} where not ({}))", input.sql_name(), conditions_.at(&input));
    }));
    return {table.table, "", remaining, derived.difference_sql(table.sql_name(), remaining)};
  }

  LoadContext& context_;
  DuckDb& duckdb_;
  const LakeTable& source_;
  std::size_t erased_column_;
  std::vector<std::vector<std::string>> names_;
  std::vector<StoredVaultTable> tables_;
  std::map<const StoredVaultTable*, std::string>
      keys_;  // For each hub and link, a temporary table of the people's keys.
  std::map<const StoredVaultTable*, std::string> conditions_;
};

}  // namespace

std::vector<TableErasure> plan_vault_erasure(LoadContext& context, const LoadName& vault,
                                             const LakeTable& source, const ErasedValues& values) {
  return VaultErasurePlanner{context, vault, source, values}.plan();
}

}  // namespace freshet::loader
