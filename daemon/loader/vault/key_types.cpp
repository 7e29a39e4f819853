#include "loader/vault/key_types.h"

#include <fmt/core.h>

#include <algorithm>

#include "loader/duckdb/column_aliases.h"
#include "loader/duckdb/sql_text.h"
#include "loader/duckdb/types.h"
#include "loader/ducklake/lake_table.h"
#include "loader/reporting/errors.h"
#include "loader/vault/hashing.h"
#include "loader/vault/table_sql.h"
#include "text/messages.h"

namespace freshet::loader {
namespace {

// Without the zeros that end a fraction, or a time of midnight.
std::string without_trailing_zeros_sql(const std::string& value) {
  return fmt::format(
      R"(regexp_replace(trim({}::varchar), '^(-?\d+)\.0*$|^(-?\d+\.\d*[1-9])0+$|^(\d{{4}}-\d\d-\d\d) 00:00:00(?:\+00)?$', '\1\2\3'))",
      value);
}

bool is_floating(const std::string& type) { return type == "FLOAT" || type == "DOUBLE"; }

bool format_values_differently(const std::string& a, const std::string& b) {
  const bool are_both_numbers_or_times =
      (is_number_type(a) && is_number_type(b)) || (is_time_type(a) && is_time_type(b));
  return are_both_numbers_or_times && !type_change_preserves_key_hash(a, b) &&
         !(is_floating(a) && is_floating(b));
}

std::string key_type_advice(const VaultTablePlan& hub, const std::string& type) {
  return fmt::format(
      "give the {} `key_type: {}`{}, or whichever type all its keys are; or VARCHAR, to hash each text as "
      "it is",
      hub.noun(), type, hub.table->key.size() > 1 ? " in a list with one type for each column" : "");
}

std::string suggested_key_type(const std::string& a, const std::string& b) {
  if (is_time_type(a) || is_time_type(b)) return a == "DATE" || b == "DATE" ? "DATE" : "TIMESTAMP";
  return "BIGINT";
}

void require_stored_keys_to_keep_their_text(DuckDb& duckdb, const VaultTablePlan& hub,
                                            const ColumnDefinition& stored, const std::string& key_type) {
  if (type_change_preserves_key_hash(stored.type, key_type)) return;
  const std::vector<TextRow> found = duckdb.query(fmt::format(
      "select {0} from {1} where nullif(trim({0}::varchar), '') is distinct from {2}::varchar limit 1",
      quote_identifier(stored.name), lake_table_name(hub.stored->schema, hub.stored->name),
      cast_to_key_type_sql(quote_identifier(stored.name), stored.type, key_type)));
  if (!found.empty())
    throw configuration_error(fmt::format(
        "it has stored the key {}, which as {} would have another hash key; give the vault another into:",
        quote(found[0][0].value_or("")), key_type));
}

}  // namespace

std::string cast_to_key_type_sql(const std::string& value, const std::string& from,
                                 const std::string& key_type) {
  if (key_type.empty() || key_type == from) return value;
  std::string cast = fmt::format("try_cast({} as {})", value, key_type);
  if (key_type == "VARCHAR") return cast;
  const std::string is_exact = from == "VARCHAR"
                                   ? fmt::format("lower({}) = lower({})", without_trailing_zeros_sql(cast),
                                                 without_trailing_zeros_sql(value))
                                   : fmt::format("try_cast({} as {}) = {}", cast, from, value);
  return fmt::format("(case when {} then {} end)", is_exact, cast);
}

// A feed that has read nothing yet reads every landing with the column's current type.
void require_unchanged_key_format(const VaultTableSource& feed) {
  if (feed.record.seen_snapshot == 0) return;
  for (std::size_t part = 0; part < feed.key.size(); ++part) {
    if (!feed.key_types[part].empty() && feed.key_types[part] != "VARCHAR") continue;
    for (const DatedSchemaChange& change : feed.staged->type_changes(feed.key[part], feed.record.seen_run)) {
      if (type_change_preserves_key_hash(change.before, change.after)) continue;
      const std::string as_before = change.before != "VARCHAR"     ? change.before
                                    : is_number_type(change.after) ? "BIGINT"
                                                                   : change.after;
      throw configuration_error(fmt::format(
          "its key {} became {} in {}, and was {}, so its hash keys would change; give its {} "
          "`key_type: {}`, or the vault another into:",
          change.column, change.after, feed.source->text(), change.before, feed.key_owners[part], as_before));
    }
  }
}

void require_compatible_key_types(DuckDb& duckdb, const VaultTablePlan& hub) {
  const std::vector<std::string>& key_types = hub.table->key_types;
  std::vector<KeyColumn> columns = hub.key_columns;
  for (std::size_t part = 0; part < hub.table->key.size(); ++part) {
    const ColumnDefinition* stored = hub.stored ? hub.stored->find(hub.table->key[part]) : nullptr;
    if (stored == nullptr) continue;
    columns.push_back({part, "the key that it has stored", stored->type});
    if (!key_types.empty()) require_stored_keys_to_keep_their_text(duckdb, hub, *stored, key_types[part]);
  }
  if (!key_types.empty()) return;
  for (const KeyColumn& one : columns) {
    const auto other = std::ranges::find_if(columns, [&one](const KeyColumn& column) {
      return column.part == one.part && format_values_differently(one.type, column.type);
    });
    if (other != columns.end())
      throw configuration_error(fmt::format("{} is {} and {} is {}, so one key would have two hash keys; {}",
                                            one.name, one.type, other->name, other->type,
                                            key_type_advice(hub, suggested_key_type(one.type, other->type))));
  }
}

void require_same_key_format_in_all_sources(DuckDb& duckdb, const VaultTablePlan& hub) {
  const auto typed = std::ranges::find_if(hub.key_columns, [&hub](const KeyColumn& column) {
    return hub.columns[column.part].type == "VARCHAR" &&
           (is_number_type(column.type) || is_time_type(column.type));
  });
  if (typed == hub.key_columns.end() || !hub.table->key_types.empty()) return;
  BusinessKeyParts key;
  BusinessKeyParts shortest;
  for (std::size_t part = 0; part < hub.columns.size(); ++part) {
    key.push_back({column_alias(part)});
    shortest.push_back({without_trailing_zeros_sql(column_alias(part))});
  }
  const std::string columns = fmt::format("hk, record_source, {} as shown, {} as shortest",
                                          business_key_text_sql(key), business_key_text_sql(shortest));
  for (const TextRow& row :
       duckdb.query(fmt::format(R"(
           with added as (select {0} from {1} where is_new)
           select added.shown, added.record_source, other.shown, other.record_source
           from added join (from added union all select {0} from {2}) as other using (shortest)
           where added.hk <> other.hk and added.record_source <> other.record_source
           order by all limit 1)",
                                columns, hub.added_rows(), stored_vault_rows_sql(hub)))) {
    throw configuration_error(fmt::format(
        "the key {} of {} and the key {} of {} would be two rows; {}", shorten(*row[0]), *row[1],
        shorten(*row[2]), *row[3], key_type_advice(hub, suggested_key_type(typed->type, typed->type))));
  }
}

}  // namespace freshet::loader
