// Lets loaders commit to the lake one after the other.
//
// Two commits at once collide on the number of their snapshot, and the loser does its work again. With many
// loaders, most of the work is then lost. A turn only saves that work: a commit without one is just as safe.
// So a turn ends by itself, and a loader that is frozen or killed delays the others only once, and briefly.
#pragma once

#include "lake/landings.h"
#include "loader/ducklake/control_connection.h"

namespace freshet::loader {

class CommitTurn {
 public:
  // Waits for the turn. It gives up after a while, or if the run has lost its lock. No transaction of the
  // lake may be open, because a pooler might have no second connection.
  CommitTurn(ControlConnection& control, RunId run);
  CommitTurn(const CommitTurn&) = delete;
  CommitTurn& operator=(const CommitTurn&) = delete;
  ~CommitTurn();

 private:
  ControlConnection& control_;
  RunId run_;
  bool is_taken_ = false;
};

}  // namespace freshet::loader
