#include "loader/ducklake/commit_turn.h"

#include <algorithm>
#include <thread>

namespace freshet::loader {
namespace {

constexpr Duration longest_wait_for_a_turn = 30s;

Row ask_for_turn(Database& database, RunId run) {
  return database
      .query(R"(
      with taken as (
          insert into freshet.commit_turn as turn (run_id, ends_at)
          select run_id, clock_timestamp() + interval '2 seconds' from freshet.locks
          where run_id = $1 and not exists (select from freshet.commit_turn where ends_at > clock_timestamp())
          on conflict (only_row) do update set run_id = excluded.run_id, ends_at = excluded.ends_at
          where turn.ends_at <= clock_timestamp()
          returning run_id)
      select exists (select from taken) as is_taken, exists (select from freshet.locks where run_id = $1) as has_lock,
             (select count(*) from freshet.locks where visible_tables is not null) as loaders)",
             run)
      .at(0);
}

}  // namespace

CommitTurn::CommitTurn(ControlConnection& control, RunId run) : control_{control}, run_{run} {
  try {
    for (Duration waited{}; waited < longest_wait_for_a_turn;) {
      const Row answer = ask_for_turn(control.get(), run);
      is_taken_ = answer.get<bool>("is_taken");
      if (is_taken_ || !answer.get<bool>("has_lock")) return;
      // All loaders together then ask about as often, however many they are.
      const Duration pause = std::clamp<Duration>(answer.get<std::int64_t>("loaders") * 8ms, 15ms, 500ms);
      std::this_thread::sleep_for(pause);
      waited += pause;
    }
  } catch (const DatabaseError&) {
    control.disconnect();  // The connection may have been idle for long. DuckLake has one of its own.
  }
}

CommitTurn::~CommitTurn() {
  if (!is_taken_) return;
  try {
    control_.get().query("update freshet.commit_turn set ends_at = '-infinity' where run_id = $1", run_);
  } catch (const DatabaseError&) {
    control_.disconnect();  // The turn ends by itself.
  }
}

}  // namespace freshet::loader
