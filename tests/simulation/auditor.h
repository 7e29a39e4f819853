// Plays the workers, and keeps books of its own on what they were asked to do. It judges by those and by the
// contract, never by the planner's state. A violation is thrown.
#pragma once

#include <deque>

#include "planner/simulation.h"
#include "support/random_config.h"

namespace freshet {

class Auditor final : public World {
 public:
  Auditor(Dice& dice, Instant now) : dice_{dice}, simulation_{*this, now} {}

  [[nodiscard]] Simulation& simulation() { return simulation_; }
  [[nodiscard]] std::int64_t runs() const { return runs_; }

  void deploy(Contract contract);
  void pause(const LoadName& load, Instant until);
  // From here on every run is quick, and succeeds.
  void end_the_faults() { has_faults_ = false; }

  // That the monitor calls stale just the loads whose promise is broken.
  void check_staleness();
  // That no slot or retry from before `instant` is still to come, and nothing from before it is owed.
  void check_recovery(Instant instant);

  Duration start(const Load& load, const Run& run) override;
  Outcome finish(const LoadName& name) override;
  void miss(const LoadName& load, Instant slot) override;

 private:
  struct Retry {
    Run failed;
    Instant not_before;
  };
  struct Book {
    Instant counted_through;
    std::set<Instant> open_slots;  // Neither started nor recorded as missed.
    std::deque<Instant> owed;  // Slots, or an upstream's landings, that no success has started at or after.
    std::optional<Instant> last_success;
    Instant paused_until;
    std::optional<Run> running;
    std::vector<std::string> pools;
    std::vector<Retry> retries;
  };

  [[nodiscard]] Instant now() const { return simulation_.moment().now; }
  // With every slot up to now in it.
  Book& book_of(const LoadName& name);
  void take_places(const Load& load);
  void require(bool holds, const LoadName& load, const char* what) const;

  Dice& dice_;
  Simulation simulation_;
  std::map<LoadName, Book> books_;
  std::multimap<LoadName, LoadName> followers_;
  std::map<std::string, int> places_taken_;  // By pool; under no name, of max_concurrent.
  std::int64_t runs_ = 0;
  bool has_faults_ = true;
};

}  // namespace freshet
