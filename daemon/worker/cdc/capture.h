// Brings all of a load's cdc entities to one place in their source's log, so that a transaction lands whole.
//
// One that is new is copied as of that place. The others get the changes from their own place up to it.
#pragma once

#include "worker/cdc/captured_table.h"
#include "worker/cdc/slot.h"
#include "worker/landing/delivery.h"

namespace freshet::worker {

std::vector<const Entity*> captured_entities(const Landing& landing);

class Capture {
 public:
  explicit Capture(Workshop& workshop);

  std::vector<Delivery> take_in(States& states);

  // Once they have landed: the source may forget what came before.
  void confirm();

 private:
  struct Member {
    CapturedTable table;
    std::optional<Lsn> position;  // Up to which the lake has it.
    bool is_copied = false;
  };

  Member look_at(Delivery& delivery);
  void require_no_gap(const std::vector<Delivery>& deliveries);
  void publish();
  void shape_and_copy(Delivery& delivery, const Member& member, const std::string& snapshot);
  void read_changes(std::vector<Delivery>& deliveries);

  Workshop& workshop_;
  std::string dsn_;
  std::string name_;
  Slot slot_;
  std::vector<Member> members_;  // One for each delivery.
  Lsn target_{};
};

}  // namespace freshet::worker
