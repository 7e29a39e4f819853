#include "loader/vault/vault_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <set>
#include <span>

#include "config/model/vault_identity.h"
#include "loader/duckdb/lossless_cast.h"
#include "loader/duckdb/sql_text.h"
#include "loader/reporting/log.h"
#include "loader/sources/column.h"
#include "loader/vault/integrity_checks.h"
#include "loader/vault/key_types.h"
#include "text/messages.h"
#include "text/spelling.h"
#include "text/strings.h"

namespace freshet::loader {
namespace {

using Kind = VaultTable::Kind;

bool are_the_same_names(const std::vector<std::string>& a, const std::vector<std::string>& b) {
  return std::ranges::equal(a, b, {}, lower_case, lower_case);
}

// A type in which keys of both types keep their text. Then a stored key can be told from another key with the
// same hash.
std::string common_key_type(const std::string& a, const std::string& b) {
  const std::string both = a.empty() ? b : wider_type(a, b).value_or("VARCHAR");
  return type_change_preserves_key_hash(b, both) && (a.empty() || type_change_preserves_key_hash(a, both))
             ? both
             : "VARCHAR";
}

class VaultPlanner {
 public:
  VaultPlanner(LoadContext& context, VaultPlan& plan) : context_{context}, plan_{plan}, vault_{plan.vault} {}

  void fill_plan() {
    std::vector<std::string> names;
    for (const VaultTable& table : vault_.tables) names.push_back(vault_.lake_table(table));
    records_ = read_vault_records(database(), names);
    // This comes before the tables are described. Otherwise a new landing could have a wider column than the
    // plan knows.
    plan_.landings = list_landings_after(database(), oldest_seen_snapshots());

    plan_tables();
    for (VaultTablePlan& target : plan_.targets) {
      for (VaultTableSource& feed : target.feeds) assign_key_types(target, feed, feed.key);
    }
    for (VaultTablePlan& target : plan_.targets) {
      if (target.table->is_derived()) wait_for_inputs(target);
    }
    std::erase_if(plan_.targets, [](const VaultTablePlan& target) { return !target.has_source; });
    for (VaultTablePlan& target : plan_.targets)
      prefix_errors_with_table_name(
          target, [&] { target.table->is_derived() ? finish_derived_table(target) : finish_table(target); });
  }

 private:
  void plan_tables() {
    const DuckDbTransaction same_catalog_snapshot{context_.duckdb};
    for (const VaultTable& table : vault_.tables) {
      VaultTablePlan& target = plan_.targets.emplace_back(VaultTablePlan{.table = &table});
      prefix_errors_with_table_name(target, [&] { plan_table(target); });
    }
  }

  Database& database() { return context_.control.get(); }

  const std::string& lake_table_for(const VaultSource& source) {
    const auto [known, is_new] = lake_tables_.try_emplace(source.text());
    if (!is_new) return known->second;
    const auto table = find_lake_table_of_entity(database(), source.load, source.entity);
    if (!table)
      throw std::runtime_error{
          fmt::format("{} has never landed; run {} first", source.text(), source.load.text())};
    return known->second = lower_case(*table);
  }

  const VaultRecord* record_of(const VaultTable& table) const {
    const auto found = records_.find(lower_case(vault_.lake_table(table)));
    return found == records_.end() ? nullptr : &found->second;
  }

  VaultSourceRecord feed_record_of(const VaultTable& table, const VaultSource& source) {
    VaultSourceRecord unread{lake_table_for(source), source.key};
    const VaultRecord* record = record_of(table);
    for (const VaultSourceRecord& feed :
         record != nullptr ? record->feeds : std::vector<VaultSourceRecord>{}) {
      if (feed.source == unread.source && are_the_same_names(feed.key, unread.key)) return feed;
    }
    return unread;
  }

  std::map<std::string, std::int64_t> oldest_seen_snapshots() {
    std::map<std::string, std::int64_t> snapshots;
    for (const VaultTable& table : vault_.tables) {
      for (const VaultSource& source : table.from) {
        const VaultSourceRecord feed = feed_record_of(table, source);
        std::int64_t& least = snapshots.try_emplace(feed.source, feed.seen_snapshot).first->second;
        least = std::min(least, feed.seen_snapshot);
      }
    }
    return snapshots;
  }

  // Null if the entity has no table yet, because its runs have found no file.
  const VaultStagingTable* staged_table(const VaultSource& source) {
    const std::string& name = lake_table_for(source);
    if (const auto found = plan_.staged.find(name); found != plan_.staged.end()) return &found->second;
    // The schema's name and the table's name may both contain a dot.
    for (std::size_t dot = name.find('.'); dot != std::string::npos; dot = name.find('.', dot + 1)) {
      if (const auto table = context_.find_table(name.substr(0, dot), name.substr(dot + 1)))
        return &plan_.staged
                    .try_emplace(name, *table, read_column_comments(database(), *table),
                                 list_schema_changes(database(), name, std::numeric_limits<int>::max()))
                    .first->second;
    }
    return nullptr;
  }

  VaultTablePlan& find_table_plan(const VaultTable* table) {
    return *std::ranges::find(plan_.targets, table, &VaultTablePlan::table);
  }

  void plan_table(VaultTablePlan& target) {
    const VaultTable& table = *target.table;
    target.added_rows_table = fmt::format("fresh_{}", plan_.targets.size());
    target.stored = context_.find_table(vault_.schema, target.name());
    if (table.has_versions()) target.parents = {&find_table_plan(vault_.find_parent(table.parent))};
    for (const std::string& input : table.inputs)
      target.parents.push_back(&find_table_plan(vault_.find_table(input)));
    for (const std::string& part : table.key) add_column(target, {part, ""});
    for (const LinkHubRole& role : table.roles) {
      target.parents.push_back(&find_table_plan(vault_.find_parent(role.hub)));
      add_column(target, {"hk_" + role.name, "VARCHAR"});
    }
    for (const VaultSource& source : table.from) {
      if (const VaultStagingTable* staged = staged_table(source)) {
        target.feeds.push_back(
            {&source, staged, column_indexes_in(*staged, source, source.key), feed_record_of(table, source)});
      } else {
        log_warning(target.name(), source.text() + " has no table yet, as it has found nothing to land");
      }
    }
    if (table.kind == Kind::status) add_column(target, {"deleted", "BOOLEAN"});
    for (const std::string& role : table.driving_key) add_column(target, {"hk_" + role, "VARCHAR"});
    if (table.kind == Kind::effectivity) add_column(target, {is_active_column, "BOOLEAN"});
    if (table.kind == Kind::satellite && !target.feeds.empty()) choose_columns(target, target.feeds.front());
  }

  static void add_column(VaultTablePlan& target, ColumnDefinition column, LakeComment comment = {}) {
    target.columns.push_back(std::move(column));
    target.comments.push_back(std::move(comment));
  }

  static ColumnIndexes column_indexes_in(const VaultStagingTable& staged, const VaultSource& source,
                                         const std::vector<std::string>& written_names) {
    const std::vector<std::string> names = staged.current_names(written_names);
    const std::vector<ColumnMapping>& columns = staged.schema().columns;
    for (const std::string& name : names) {
      if (staged.table().find(name) != nullptr && !is_metadata_column(name)) continue;
      const auto nearest = nearest_spelling(name, columns, &ColumnMapping::name);
      throw configuration_error(
          fmt::format("{} has no column {}; {}", source.text(), quote(name),
                      nearest ? "did you mean " + *nearest + "?"
                              : "it has " + join_mapped(columns, ", ", std::mem_fn(&ColumnMapping::name))));
    }
    return staged.schema().indexes_of(names, "column");
  }

  static void choose_columns(VaultTablePlan& target, const VaultTableSource& feed) {
    const std::vector<ColumnMapping>& columns = feed.staged->schema().columns;
    ColumnIndexes& indexes = target.satellite_columns = feed.staged->schema().all_indexes();
    std::erase_if(indexes, [&](std::size_t index) {
      return std::ranges::count(feed.key, index) > 0 ||
             std::ranges::count(std::array{file_column, operation_column, position_column},
                                columns[index].name) > 0;
    });
    if (target.table->columns)
      indexes = column_indexes_in(*feed.staged, *feed.source, target.table->listed_columns());
    target.multi_active_columns = column_indexes_in(*feed.staged, *feed.source, target.table->multi_active);
    for (const std::size_t index : target.multi_active_columns) {
      if (std::ranges::count(indexes, index) == 0) indexes.push_back(index);
    }
    for (const std::size_t index : indexes) {
      // A column that is renamed in its source keeps its old name here, because the name is part of each
      // hashdiff.
      const std::vector<std::string>& names = feed.staged->names_of(index);
      const auto stored = std::ranges::find_if(names, [&target](const std::string& name) {
        return target.stored && target.stored->find(name) != nullptr;
      });
      add_column(target, {stored == names.end() ? names.front() : *stored, columns[index].type},
                 feed.staged->comment_on(index));
    }
  }

  // A hub's key takes its type and its tags from every column that it is read from.
  static void assign_key_types(VaultTablePlan& target, VaultTableSource& feed,
                               std::span<const std::size_t> key) {
    target.has_source = true;
    for (VaultTablePlan* parent : target.parents) {
      assign_key_types(*parent, feed, key.first(parent->key_column_count()));
      key = key.subspan(parent->key_column_count());
    }
    for (std::size_t part = 0; part < target.table->key.size(); ++part) {
      const ColumnMapping& column = feed.staged->schema().columns[key[part]];
      const std::string& asked =
          feed.key_types.emplace_back(target.table->key_types.empty() ? "" : target.table->key_types[part]);
      feed.key_owners.push_back(target.noun());
      feed.key_parts.push_back(
          {cast_to_key_type_sql(column_alias(key[part]), column.type, asked), target.table->case_sensitive});
      target.key_columns.push_back({part, feed.source->text() + "." + column.name, column.type});
      std::string& type = target.columns[part].type;
      type = asked.empty() ? common_key_type(type, column.type) : asked;
      const LakeComment comment = feed.staged->comment_on(key[part]);
      if (target.comments[part].description.empty()) target.comments[part].description = comment.description;
      target.comments[part].add_tags(comment.tags);
    }
  }

  static void wait_for_inputs(VaultTablePlan& target) {
    const auto missing = std::ranges::find(target.parents, false, &VaultTablePlan::has_source);
    target.has_source = missing == target.parents.end();
    if (!target.has_source)
      log_warning(target.name(), "it is not built yet, as " + (*missing)->name() + " is not");
  }

  void finish_derived_table(VaultTablePlan& target) const {
    const VaultTable& table = *target.table;
    const auto [hash, key] = vault_table_identity(vault_, table, "");
    VaultRecord& record = target.record = {vault_.lake_table(table), hash, key, table.hash_key()};
    record.derived_as = table.kind == Kind::pit ? derived_as_pit : derived_as_bridge;
    for (const VaultTablePlan* input : target.parents) {
      record.parents.push_back(input->record.lake_table);
      record.parent_keys.push_back(input->table->has_versions() ? pit_hash_key_column(input->name())
                                                                : input->record.hash_key);
    }
    for (ColumnDefinition& column : target.derived_table().columns()) add_column(target, std::move(column));
    const VaultRecord* before = record_of(table);
    check_against_stored(target, before);
    if (before == nullptr) return;
    for (const ColumnDefinition& column : target.columns) {
      if (target.stored->find(column.name) == nullptr)
        throw configuration_error(fmt::format(
            "it has no column {}, as one of its links was built anew with other hubs; give it another name",
            column.name));
    }
    target.follows_its_inputs = std::ranges::all_of(target.parents, [&](const VaultTablePlan* input) {
      return input->stored && record_of(*input->table)->run == before->run;
    });
  }

  // `lake check` needs these columns, and has no load file.
  static void record_special_columns(VaultTablePlan& target) {
    for (const std::size_t index : target.multi_active_columns) {
      const auto place =
          std::ranges::find(target.satellite_columns, index) - target.satellite_columns.begin();
      target.record.multi_active.push_back(target.columns[static_cast<std::size_t>(place)].name);
    }
    for (const std::string& role : target.table->driving_key)
      target.record.driving_keys.push_back("hk_" + role);
  }

  void finish_table(VaultTablePlan& target) const {
    const VaultTable& table = *target.table;
    const auto [hash, key] =
        vault_table_identity(vault_, table, table.has_versions() ? target.feeds.front().record.source : "");
    VaultRecord& record =
        target.record = {vault_.lake_table(table), hash, key, table.hash_key(), table.has_versions()};
    for (std::size_t index = 0; index < target.parents.size(); ++index) {
      record.parents.push_back(target.parents[index]->record.lake_table);
      record.parent_keys.push_back(table.has_versions() ? table.hash_key() : "hk_" + table.roles[index].name);
    }
    record_special_columns(target);
    refuse_duplicate_columns(target);
    std::set<std::string> layout;
    for (auto& [name, type] : target.columns) {
      layout.insert(lower_case(name) + " " + type);
      if (const ColumnDefinition* known = target.stored ? target.stored->find(name) : nullptr)
        type = table.is_hub_or_link() ? common_key_type(known->type, type)
                                      : wider_type(known->type, type).value_or("VARCHAR");
    }
    record.layout = fmt::to_string(fmt::join(layout, ", "));
    const VaultRecord* before = record_of(table);
    check_against_stored(target, before);
    for (const VaultTableSource& feed : target.feeds) require_unchanged_key_format(feed);
    if (table.is_hub_or_link()) require_compatible_key_types(context_.duckdb, target);
    if (table.kind != Kind::satellite || before == nullptr) return;
    adopt_declared_types(target, before->layout != record.layout);
    if (before->layout != record.layout) warn_of_dropped_columns(target);
  }

  // If the source has given a text column a type, the satellite's column takes that type too, provided that
  // every stored value fits.
  void adopt_declared_types(VaultTablePlan& target, bool has_new_layout) const {
    for (std::size_t index = 0; index < target.columns.size(); ++index) {
      ColumnDefinition& column = target.columns[index];
      const std::string& given =
          target.feeds.front().staged->schema().columns[target.satellite_columns[index]].type;
      if (column.type != "VARCHAR" || given == "VARCHAR" ||
          target.stored->find(column.name)->type != "VARCHAR")
        continue;
      try {
        context_.duckdb.query(
            fmt::format("select count({}) from {}",
                        lossless_cast_sql(quote_identifier(column.name), "VARCHAR", given, column.name),
                        lake_table_name(vault_.schema, target.name())));
        column.type = given;
      } catch (const PermanentError&) {
        if (has_new_layout)
          log_warning(target.name(),
                      fmt::format("its column {} stays text, as {} cannot hold all of its history; a "
                                  "satellite with another name would have that type",
                                  column.name, given));
      }
    }
  }

  static void warn_of_dropped_columns(const VaultTablePlan& target) {
    const std::set<std::string> own =
        lower_case_set({target.record.hash_key, target.hashdiff(), load_date_column, record_source_column});
    const VaultStagingTable& staged = *target.feeds.front().staged;
    for (const ColumnDefinition& column : target.stored->columns) {
      if (!own.contains(lower_case(column.name)) &&
          staged.table().find(staged.current_names({column.name}).front()) == nullptr)
        log_warning(target.name(),
                    fmt::format("{} no longer has the column {}, and the satellite keeps its history of it",
                                target.feeds.front().source->text(), column.name));
    }
  }

  static void refuse_duplicate_columns(const VaultTablePlan& target) {
    std::set<std::string> taken{lower_case(target.record.hash_key), load_date_column, record_source_column};
    if (target.table->has_versions()) taken.insert({lower_case(target.hashdiff()), "load_end_date"});
    for (const ColumnDefinition& column : target.columns) {
      if (!taken.insert(lower_case(column.name)).second)
        throw configuration_error(fmt::format(
            "it would have the column {} twice; {}", column.name,
            target.table->has_versions()
                ? "list only the other columns under columns:, or rename the column in a query: of its entity"
                : "give its key another name, and name the source's column under from:"));
    }
  }

  static void check_against_stored(VaultTablePlan& target, const VaultRecord* before) {
    VaultRecord& now = target.record;
    if (before == nullptr && target.stored &&
        (target.stored->rows > 0 ||
         target.stored->find(target.table->is_derived() ? load_date_column : record_source_column) ==
             nullptr))
      throw configuration_error(
          now.lake_table + " is in the lake already, and no vault made it; choose another name, or into:");
    // The table exists only because a first run failed. The load file may have changed since, so the table is
    // created again.
    if (before == nullptr) target.stored.reset();
    target.is_empty = before == nullptr;
    if (before != nullptr && !target.stored)
      throw configuration_error(
          now.lake_table +
          " has been dropped; give the table another name, and it will be built from the "
          "history that the lake holds");
    const std::string refusal =
        before != nullptr ? why_vault_table_is_incompatible({before->hash, before->key}, {now.hash, now.key})
                          : "";
    if (!refusal.empty()) throw configuration_error(refusal);
    now.reshaped = before != nullptr && target.table->kind == Kind::satellite &&
                   (before->reshaped || before->layout != now.layout);
  }

  LoadContext& context_;
  VaultPlan& plan_;
  const Vault& vault_;
  VaultRecords records_;
  std::map<std::string, std::string> lake_tables_;  // By the text of a from:.
};

}  // namespace

DerivedTable VaultTablePlan::derived_table() const {
  DerivedTable derived{record};
  for (const VaultTablePlan* input : parents) derived.inputs.push_back(&input->record);
  return derived;
}

std::size_t VaultTablePlan::key_column_count() const {
  return table->kind == Kind::hub ? table->key.size() : table->from.front().key.size();
}

VaultPlan::VaultPlan(LoadContext& context) : vault{*context.load.vault()} {
  VaultPlanner{context, *this}.fill_plan();
  if (const auto limit = context.job.loader().row_limit()) {
    for (auto& [name, table] : staged) table.use_sample(context.duckdb, *limit);
  }
}

}  // namespace freshet::loader
