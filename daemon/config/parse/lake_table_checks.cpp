#include "config/parse/lake_table_checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "text/messages.h"
#include "text/spelling.h"
#include "text/strings.h"

namespace freshet {
namespace {

std::vector<std::string> tables_of(const Load& load) {
  std::vector<std::string> tables;
  if (const LakeLoad* lake_load = load.lake_load()) {
    for (const Entity& entity : lake_load->entities) {
      tables.push_back(entity.lake_table());
      if (entity.has_quarantine_check())
        tables.push_back(entity.lake_schema + "." + entity.quarantine_name());
      if (entity.files && entity.files->quarantine)
        tables.push_back(entity.lake_schema + "." + entity.rejected_name());
    }
  } else if (const Vault* vault = load.vault()) {
    for (const VaultTable& table : vault->tables) {
      for (const std::string& name : table.table_and_view_names())
        tables.push_back(vault->schema + "." + name);
    }
  }
  return tables;
}

// The satellite would get two rows for one key in one landing. It then refuses the landing, or, if a cursor
// orders the rows, takes one for a later version of the other.
void warn_if_link_key_can_repeat(const Vault& vault, const VaultTable& satellite, const Entity& entity,
                                 DiagnosticCollector& report) {
  const VaultTable& link = *vault.find_parent(satellite.parent);
  if (link.kind != VaultTable::Kind::link) return;
  const VaultSource& source = satellite.from.front();
  std::vector<std::string> covered = source.key;
  covered.insert(covered.end(), satellite.multi_active.begin(), satellite.multi_active.end());
  // Rows that differ only in their cursor are versions of one row.
  for (const std::string& column : entity.cursor) covered.push_back(entity.lake_column_name(column));
  std::vector<std::string> uncovered;
  for (const std::string& column : entity.primary_key) {
    if (!contains_ignoring_case(covered, entity.lake_column_name(column)))
      uncovered.push_back(entity.lake_column_name(column));
  }
  if (uncovered.empty()) return;
  report.warning(
      source.position,
      fmt::format("the primary key of {} has {}, which {} lacks, so two rows can have the same ({}), "
                  "and {} cannot keep both",
                  source.text(), join(uncovered), link.table_name(), join(source.key),
                  satellite.table_name()),
      fmt::format("give the link `dependent_keys: [{}]`; or, if ({}) is unique, make that the "
                  "entity's primary_key",
                  join(uncovered), join(source.key)));
}

void check_entity(const Vault& vault, const VaultTable& table, const VaultSource& source,
                  const Load& source_load, DiagnosticCollector& report) {
  const std::vector<Entity> none;
  const std::vector<Entity>& entities =
      source_load.lake_load() != nullptr ? source_load.lake_load()->entities : none;
  const auto entity = std::ranges::find(entities, source.entity, &Entity::name);
  if (entity == entities.end()) {
    const auto nearest = nearest_spelling(source.entity, entities, &Entity::name);
    return report.error(source.position,
                        fmt::format("{} lands no entity {}", source.load.text(), quote(source.entity)),
                        nearest ? "did you mean " + *nearest + "?" : "name one of the entities: of a load");
  }
  std::vector<std::string> read = table.listed_columns();
  read.insert(read.end(), source.key.begin(), source.key.end());
  for (const std::string& column : read) {
    if (entity->options_of(column).exclude)
      report.error(source.position,
                   fmt::format("{} needs the column {}, which {} excludes", table.table_name(), quote(column),
                               source.text()),
                   "an excluded column never reaches the lake; do without it");
  }
  if (table.kind == VaultTable::Kind::satellite) warn_if_link_key_can_repeat(vault, table, *entity, report);
  if (table.kind == VaultTable::Kind::satellite && entity->write == Entity::Write::append &&
      entity->extract != Entity::Extract::cdc && !entity->files && entity->cursor.empty())
    report.warning(
        source.position,
        fmt::format("{} appends only rows that it has never had, so {} would miss a value that comes back",
                    source.text(), table.table_name()),
        "merge or replace that entity, or give it a cursor");
  if (table.kind == VaultTable::Kind::status && entity->extract != Entity::Extract::cdc && !entity->files &&
      (entity->write == Entity::Write::append || entity->deletes.by == DeleteDetection::By::never))
    report.warning(source.position,
                   fmt::format("{} tracks deletes, and {} lands none", table.table_name(), source.text()),
                   "merge that entity, with deletes: scan or a flag");
}

}  // namespace

std::vector<std::pair<LoadName, std::string>> find_tables_with_two_writers(
    const std::map<LoadName, Load>& loads) {
  std::vector<std::pair<LoadName, std::string>> errors;
  std::map<std::string, LoadName> writers;
  for (const auto& [name, load] : loads) {
    for (const std::string& table : tables_of(load)) {
      const auto [first, is_new] = writers.emplace(lower_case(table), name);
      if (is_new) continue;
      const std::string message =
          fmt::format("both {} and {} land in {}", first->second.text(), name.text(), quote(table));
      errors.emplace_back(first->second, message);
      errors.emplace_back(name, message);
    }
  }
  return errors;
}

void check_vault_sources(const Load& load, const std::map<LoadName, Load>& loads,
                         DiagnosticCollector& report) {
  std::set<LoadName> followed{load.after.begin(), load.after.end()};
  for (const VaultTable& table : load.vault()->tables) {
    for (const VaultSource& source : table.from) {
      const auto source_load = loads.find(source.load);
      if (source_load == loads.end()) {
        const auto nearest = nearest_spelling(source.load.text(), loads,
                                              [](const auto& entry) -> auto& { return entry.first.text(); });
        report.error(source.position, "the scheduler file has no load " + quote(source.load.text()),
                     nearest ? "did you mean " + *nearest + "?"
                             : "write Domain_Source.entity, of a load that is scheduled");
        continue;
      }
      // If the source load's own file is invalid, that is reported already, and the vault can read its
      // earlier landings.
      if (source_load->second.work) check_entity(*load.vault(), table, source, source_load->second, report);
      if (followed.insert(source.load).second)
        report.warning(source.position,
                       fmt::format("{} reads {}, which is not in its after:, so it may be fresh and yet lack "
                                   "that load's latest rows",
                                   load.name.text(), source.load.text()),
                       fmt::format("add {} to its after: in the scheduler file", source.load.text()));
    }
  }
}

}  // namespace freshet
