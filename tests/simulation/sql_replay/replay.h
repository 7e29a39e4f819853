// Makes each change twice: in the simulation, and in Postgres through the functions that the daemon and the
// commands call. After each change it compares every load's two states, and throws if they differ.
#pragma once

#include <map>
#include <set>

#include "control/group_actions.h"
#include "control/state_cache.h"
#include "editable_config.h"
#include "review/simulation.h"

namespace freshet {

class SqlReplay final : public SimulatedRuns {
 public:
  // The database must be empty.
  SqlReplay(Database& database, Dice& dice, Instant now);

  [[nodiscard]] const Simulation& simulation() const { return simulation_; }
  [[nodiscard]] Instant now() const { return simulation_.context().now; }
  // How often each kind of change has been made.
  [[nodiscard]] const std::map<std::string, int>& counts() const { return counts_; }

  void run_until(Instant end);
  void let_runs_end_until(Instant end);  // As in an outage of all daemons.
  void deploy(const EditableConfig& editable);
  void trigger(const std::vector<LoadName>& loads);
  void backfill(const std::vector<LoadName>& loads, TimeRange range);
  void pause(const LoadName& load, Instant until);
  void cancel(const LoadName& load);
  void mark(const LoadName& load);  // No run may end in the next minute.

  Duration start(const Load& load, const Run& run) override;
  Outcome finish(const LoadName& load) override;
  std::optional<Instant> source_as_of(const Load& load, const Run& run) override;
  void miss(const LoadName& load, Instant /*slot*/) override { ++missed_[load]; }

 private:
  std::optional<Instant> make_decisions();
  void claim(const Load& load, const StartDecision& decision);
  void skip(const LoadName& load, const SkipDecision& decision);
  void meet_condition(const LoadName& load, Instant slot);
  [[nodiscard]] QueuedAttemptId stored_id(const LoadName& load, QueuedAttemptId simulated) const;
  void set_database_clock();
  void compare(const std::string& change);

  Database& database_;
  Dice& dice_;
  Simulation simulation_;
  SchedulerStateCache stored_;
  std::map<LoadName, RunIdAndToken> running_;
  std::set<LoadName> cancelled_;
  std::map<LoadName, std::int64_t> missed_;
  std::map<std::string, int> counts_;
};

}  // namespace freshet
