#include <fmt/core.h>

#include <functional>

#include "loader/duckdb/column_aliases.h"
#include "loader/duckdb/connection.h"
#include "loader/duckdb/sql_text.h"
#include "loader/reporting/errors.h"
#include "loader/vault/hashing.h"
#include "loader/vault/source_batch.h"
#include "loader/vault/table_sql.h"
#include "loader/vault/vault_plan.h"
#include "text/strings.h"

namespace freshet::loader {
namespace {

// SQL that fails because the key `shown` has the same hash key as `other`, or else as `known`.
std::string raise_hash_collision_sql(const VaultTablePlan& target) {
  const std::string second = "case when shown <> other then other else known end";
  const std::string both = fmt::format("left(shown, 200) || ' and ' || left({}, 200)", second);
  const std::string of_case = fmt::format(
      " differ only in case; if they are one thing, give the {} `case_sensitive: false`; if they are two, "
      "give it `case_sensitive: true`{}",
      target.noun(), target.stored ? ", and the vault another into:, as stored hash keys cannot change" : "");
  return raise_bad_data_error_sql(fmt::format(
      "case when upper(shown) = upper({0}) then 'the keys ' || {1} || {2} else 'two different keys would "
      "share the hash key ' || hk || ': ' || {1} || {3} end",
      second, both, quote_literal(of_case),
      quote_literal("; correct one key at the source, or change its parts in a query: of the entity")));
}

// `values` are the table's columns, as SQL over the batch. `key_text` turns them, or the columns of a stored
// row, into a text that identifies the key.
void add_keys_to(VaultSourceBatch& batch, VaultTablePlan& target, const BusinessKeyParts& key,
                 const BusinessKeyParts& values,
                 const std::function<std::string(const BusinessKeyParts&)>& key_text) {
  const bool uses_all_key_columns = key.size() == batch.feed.key.size();
  if (batch.is_streamed && target.is_empty && uses_all_key_columns) {
    std::vector<std::string> columns;
    for (const BusinessKeyPart& value : values) columns.push_back(value.value);
    return stream_first_rows(target, columns, key_text(values) + " as spelling, true as is_new", batch);
  }
  store_streamed_rows(batch.duckdb, target);
  BusinessKeyParts stored_values;
  std::string columns;
  std::string first;
  for (std::size_t index = 0; index < values.size(); ++index) {
    stored_values.push_back({column_alias(index, "stored"), values[index].case_sensitive});
    columns += fmt::format(", {}: {}", column_alias(index), values[index].value);
    first += fmt::format("first.{0} as {0}, ", column_alias(index));
  }
  const std::string hash_key = uses_all_key_columns ? "hk" : hash_key_sql(batch.hash, key);
  std::string batch_keys = fmt::format(
      "select {0} as hk, {{_loaded_at: _loaded_at, spelling: {2}{1}}} as first, {3} as shown, {3} as other "
      "from {4}",
      hash_key, columns, key_text(values), business_key_text_sql(key), batch.rows);
  if (batch.has_duplicate_keys || !uses_all_key_columns)
    batch_keys = fmt::format(
        "select hk, min(first) as first, min(shown) as shown, max(shown) as other from ({}) group by hk",
        batch_keys);
  prefix_errors_with_table_name(target, [&] {
    batch.duckdb.execute(fmt::format(R"(
        insert into {0} by name
        select hk, {2}first._loaded_at as load_date, {3} as record_source, known as spelling, is_new
        from (select met.*, earlier.hk is null as is_first, stored.hk is null as is_new,
                     coalesce(earlier.spelling, case when stored.hk is null then first.spelling else {4} end) as known
              from ({1}) as met
              left join {0} as earlier on earlier.hk = met.hk
              left join {5} as stored on stored.hk = met.hk)
        where case when {7} and (shown <> other or first.spelling <> known) then {6} else is_first end)",
                                     target.added_rows_table, batch_keys, first,
                                     quote_literal(batch.feed.source->text()), key_text(stored_values),
                                     stored_vault_rows_sql(target), raise_hash_collision_sql(target),
                                     !batch.skips_bad_rows));
  });
  // If two keys collide, the first one keeps the hash key.
  if (batch.skips_bad_rows)
    batch.skipped_rows += batch.duckdb.execute(
        fmt::format("delete from {} where ({}, {}) not in (select (hk, spelling) from {})", batch.rows,
                    hash_key, key_text(values), target.added_rows_table));
}

}  // namespace

void add_business_keys(VaultSourceBatch& batch, VaultTablePlan& parent) {
  const BusinessKeyParts& key = batch.key();
  if (parent.table->kind == VaultTable::Kind::hub)
    return add_keys_to(batch, parent, key, key, business_key_text_sql);
  const std::ptrdiff_t dependent_keys = std::ssize(parent.table->key);
  BusinessKeyParts values{key.end() - dependent_keys, key.end()};
  auto next = key.begin();
  for (VaultTablePlan* hub : parent.parents) {
    const BusinessKeyParts own{next, next + static_cast<std::ptrdiff_t>(hub->key_column_count())};
    next += std::ssize(own);
    add_keys_to(batch, *hub, own, own, business_key_text_sql);
    values.push_back({hash_key_sql(batch.hash, own)});
  }
  add_keys_to(batch, parent, key, values, [dependent_keys](const BusinessKeyParts& parts) {
    const auto first_hub = parts.begin() + dependent_keys;
    return fmt::format(
        "'the one whose hubs have ' || concat_ws(', ', {}){}",
        join_mapped(BusinessKeyParts{first_hub, parts.end()}, ", ", std::mem_fn(&BusinessKeyPart::value)),
        dependent_keys == 0
            ? ""
            : " || ' and whose dependent key is ' || " + business_key_text_sql({parts.begin(), first_hub}));
  });
}

}  // namespace freshet::loader
