#include "control/slots.h"

namespace freshet {

std::vector<SlotRecord> list_slots(Database& database) {
  std::vector<SlotRecord> slots;
  for (const Row& row : database.query("select load, name, retained_bytes, extract(epoch from measured_at) "
                                       "as at from freshet.slots order by 1")) {
    slots.push_back({row.get<LoadName>("load"), row.text("name"), row.get<std::int64_t>("retained_bytes"),
                     row.get<Instant>("at")});
  }
  return slots;
}

void record_slot(Database& database, const LoadName& load, const std::string& name) {
  database.query("insert into freshet.slots (load, name) values ($1, $2) on conflict do nothing", load, name);
}

void record_retained_wal(Database& database, const LoadName& load, std::int64_t bytes) {
  database.query("update freshet.slots set retained_bytes = $2, measured_at = now() where load = $1", load,
                 bytes);
}

void forget_slot(Database& database, const LoadName& load) {
  database.query("delete from freshet.slots where load = $1", load);
}

}  // namespace freshet
