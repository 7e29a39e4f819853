#include "config/model/load.h"

#include <algorithm>

#include "config/model/overloaded.h"

namespace freshet {

bool Load::uses_the_lake() const {
  return work &&
         std::visit(
             Overloaded{[](const Command&) { return false; }, [](const HttpLoad&) { return false; },
                        [](const LakeLoad&) { return true; }, [](const Vault&) { return true; },
                        [](const LakeMaintenanceLoad&) { return true; },
                        [](const MeasureOnlyLoad&) { return false; }, [](const DbtLoad&) { return false; }},
             *work);
}

// An `http:` load starts no process, so it ignores `run_on`. That lets `run_on` be in the defaults.
bool Load::runs_in_a_pod() const {
  return kubernetes &&
         (!work ||
          std::visit(
              Overloaded{[](const Command&) { return true; }, [](const HttpLoad&) { return false; },
                         [](const LakeLoad&) { return true; }, [](const Vault&) { return true; },
                         [](const LakeMaintenanceLoad&) { return true; },
                         [](const MeasureOnlyLoad&) { return false; }, [](const DbtLoad&) { return false; }},
              *work));
}

const std::vector<Entity>& Load::checked_tables() const {
  static const std::vector<Entity> none;
  if (lake_load() != nullptr) return lake_load()->entities;
  return outputs ? outputs->tables : none;
}

std::vector<std::string> Load::declared_tables() const {
  std::vector<std::string> tables;
  if (const LakeLoad* own = lake_load()) {
    for (const Entity& entity : own->entities) tables.push_back(entity.lake_table());
  } else if (const Vault* own_vault = vault()) {
    for (const VaultTable& table : own_vault->tables) tables.push_back(own_vault->lake_table(table));
  } else if (outputs) {
    for (const Entity& table : outputs->tables) tables.push_back(table.name);
  }
  return tables;
}

bool Load::writes(const std::string& entity) const {
  if (const LakeLoad* own = lake_load()) return std::ranges::count(own->entities, entity, &Entity::name) > 0;
  return vault() != nullptr && std::ranges::count(vault()->tables, entity, &VaultTable::table_name) > 0;
}

}  // namespace freshet
