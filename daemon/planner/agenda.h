// The planner at work: every load's decision, kept up to date as states change and time passes.
//
// A step decides again only the loads that were touched, those whose time has come, and what is downstream of
// them. So playing a week costs what its runs cost, however many loads stand idle.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "planner/capacity.h"
#include "planner/decide.h"

namespace freshet {

// What to carry out before planning again. Skips come alone: a load that has slots to record as missed also
// has one to start, and it may be more urgent than those that are ready now.
struct Moves {
  std::vector<std::pair<LoadName, Skip>> skips;
  std::vector<std::pair<LoadName, Start>> starts;  // Most urgent first. They all fit.
  std::optional<Instant> wake_at;  // Until then, only a change of state can change a decision.
};

class Agenda {
 public:
  // It reads `states` as they are at each step, and must be told which have changed.
  Agenda(const Contract& contract, const LoadStates& states);
  void touch(const LoadName& load) { stale_.insert(place_of_.at(load)); }

  // Returns the loads that it has decided again.
  std::vector<const Load*> update(Moment moment);

  // These are as of the last update.
  [[nodiscard]] Moves moves() const;
  [[nodiscard]] const Standings& standings() const { return standings_; }
  [[nodiscard]] const Decision& decision(const LoadName& load) const {
    return entries_[place_of_.at(load)].decision;
  }
  // The loads whose decision is to start, and that fit. Most urgent first.
  [[nodiscard]] std::vector<const Load*> admitted() const;

 private:
  // Less is more urgent: not a backfill, then priority, the nearer deadline, the longer wait, and the name.
  using Urgency = std::tuple<bool, int, Instant, Instant, LoadName>;
  // Loads that need the same pools. If the first does not fit, none does.
  using Line = std::map<Urgency, const Load*>;

  struct Entry {
    const Load* load = nullptr;
    std::vector<std::size_t> downstream;
    Decision decision = Hold{};
    std::optional<Instant> until;
    std::optional<Urgency> urgency;                      // While it stands in a line.
    std::optional<std::vector<std::string>> held_pools;  // While it runs.
  };

  void withdraw(std::size_t place);
  void enter(std::size_t place, Decision decision);

  const Contract& contract_;
  const LoadStates& states_;
  std::vector<Entry> entries_;  // Upstreams first.
  std::map<LoadName, std::size_t> place_of_;
  Standings standings_;
  Capacity capacity_;
  std::optional<Instant> awake_since_;

  std::set<std::size_t> stale_;
  std::set<std::size_t> skipping_;
  std::set<std::pair<Instant, std::size_t>> timers_;
  std::map<std::vector<std::string>, Line> lines_;
};

}  // namespace freshet
