// The record of when each freshness promise was in force, and when it was broken.
#pragma once

#include <map>

#include "control/mirror.h"

namespace freshet {

// Whoever keeps one tells the database what has changed since it last did. Any number may.
//
// A success is dated by its end, but a pause or a new config only by when it is told: so keep it before one,
// too.
class PromiseLedger {
 public:
  // The mirror must have a config.
  void keep(Database& database, const Mirror& mirror);

 private:
  struct Statement {
    std::optional<Instant> in_force_from;  // Nothing for never.
    std::optional<Instant> deadline;
    std::optional<Instant> last_landing;  // Of a follower, also any of its upstreams'.
    bool operator==(const Statement&) const = default;
  };

  static std::map<LoadName, Statement> statements_for(const Mirror& mirror, Instant now);

  std::shared_ptr<const ActiveConfig> config_;
  std::int64_t changes_ = 0;
  std::map<LoadName, Statement> stated_;
};

struct Spell {
  LoadName load;
  bool is_breach = false;  // Otherwise the promise was in force, held or not.
  Instant began;
  Instant ended;
};

// Those that touch [from, to), cut to it. `to` must not be ahead.
std::vector<Spell> list_spells(Database& database, Instant from, Instant to);

// Tries after the first that started in [from, to), of the runs that have not been pruned.
std::map<LoadName, std::int64_t> count_retries(Database& database, Instant from, Instant to);

}  // namespace freshet
