#include "lake/actions.h"

#include <fmt/core.h>

#include "lake/dbt_models.h"
#include "text/messages.h"

namespace freshet {

std::size_t reset_load(Database& database, const OperatorAction& action) {
  LoadStateTransaction change{database};
  if (find_lock(database, action.load))
    throw std::runtime_error{action.load.text() +
                             " is running, and would store its watermarks again; wait for it, or cancel it"};
  const Rows rows = database.query(R"(
      update freshet.entities set watermark = '', fingerprint = ''
      where load = $1 and $2 in (entity, '')
      returning entity)",
                                   action.load, action.detail);
  if (!rows.empty()) audit_action_and_commit(database, change, "lake reset", action);
  return rows.size();
}

bool reset_vault(Database& database, const OperatorAction& action) {
  LoadStateTransaction change{database};
  if (database
          .query("update freshet.vaults set reset_at = clock_timestamp() where load = $1 returning load",
                 action.load)
          .empty())
    return false;
  if (find_lock(database, action.load))
    throw std::runtime_error{action.load.text() + " is running; wait for it, or cancel it"};
  if (!action.detail.empty()) throw std::invalid_argument{"a vault is reset as a whole; name no table"};
  audit_action_and_commit(database, change, "lake reset", action);
  return true;
}

CheckResults accept_blocked_landing(Database& database, const OperatorAction& action) {
  LoadStateTransaction change{database};
  if (is_dbt_model(database, action.load, action.detail))
    throw std::runtime_error{
        "freshet cannot accept a failed dbt test; correct the data, or give the test `severity: warn`"};
  CheckResults accepted = accept_failed_checks(database, action.load, action.detail);
  if (accepted.empty()) {
    throw std::runtime_error{fmt::format(
        "{} has no blocked landing of {} to accept; `freshet runs {} --json` shows what each entity last did",
        action.load.text(), quote(action.detail), action.load.text())};
  }
  audit_action_and_commit(database, change, "lake accept", action);
  return accepted;
}

}  // namespace freshet
