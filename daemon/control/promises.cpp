#include "control/promises.h"

#include "planner/standing.h"

namespace freshet {

std::map<LoadName, PromiseLedger::Statement> PromiseLedger::statements_for(const Mirror& mirror,
                                                                           Instant now) {
  const Contract& contract = mirror.config()->contract;
  Standings standings;
  std::map<LoadName, Statement> statements;
  for (const LoadName& name : contract.upstreams_first) {
    const Load& load = contract.at(name);
    const LoadState& state = mirror.states().at(name);
    standings[name] = assess_standing(load, contract, mirror.states(), standings, now);
    Statement& statement = statements[name];
    if (load.disabled) continue;
    statement = {state.paused(now) ? state.pause.value().until : Instant{}, standings[name].deadline,
                 state.last_landing};
    // A follower turns stale with its upstream, also when that one's pause runs out.
    for (const LoadName& upstream : load.timetable ? std::vector<LoadName>{} : load.after) {
      const Statement& its = statements.at(upstream);
      statement.last_landing = std::max(statement.last_landing, its.last_landing);
      if (its.in_force_from && its.deadline)
        statement.deadline = earliest(statement.deadline, std::max(its.in_force_from, its.deadline));
    }
  }
  return statements;
}

void PromiseLedger::keep(Database& database, const Mirror& mirror) {
  const bool is_new_config = config_ != mirror.config();
  if (!is_new_config && changes_ == mirror.overview().changes) return;
  if (is_new_config) stated_.clear();
  const Instant now = mirror.now();
  std::map<LoadName, Statement> news = statements_for(mirror, now);
  std::erase_if(news, [this](const auto& entry) {
    return stated_.contains(entry.first) && stated_.at(entry.first) == entry.second;
  });

  SqlArray loads;
  SqlArray in_force;
  SqlArray deadlines;
  SqlArray landings;
  for (const auto& [name, statement] : news) {
    loads.add(name);
    in_force.add(statement.in_force_from);
    deadlines.add(statement.deadline);
    landings.add(statement.last_landing);
  }
  // What a crash loses is stated again, so it does not wait for the disk. The second half is for loads that
  // have left the config.
  if (!news.empty() || is_new_config) {
    database.query(R"(
        select count(freshet.restate(load, in_force, deadline, landing, $5, $6)), set_config('synchronous_commit', 'off', true)
        from (select * from unnest($1::text[], $2::timestamptz[], $3::timestamptz[], $4::timestamptz[]) as news (load, in_force, deadline, landing)
              union all
              select load, null, null, null from freshet.promises join freshet.loads on name = load
              where $7::boolean and not enabled and promised_from < 'infinity'
              order by load) as statements)",
                   loads, in_force, deadlines, landings, now, mirror.overview().changes, is_new_config);
  }
  for (const auto& [name, statement] : news) stated_[name] = statement;
  config_ = mirror.config();
  changes_ = mirror.overview().changes;
}

std::vector<Spell> list_spells(Database& database, Instant from, Instant to) {
  std::vector<Spell> spells;
  for (const Row& row : database.query(R"(
           select load, is_breach, extract(epoch from greatest(began, $1)) as began, extract(epoch from least(ended, $2)) as ended
           from (select * from freshet.spells
                 union all select load, false, promised_from, 'infinity' from freshet.promises
                 union all select load, true, broken_from, 'infinity' from freshet.promises) as spells
           where ended > $1::timestamptz and began < $2::timestamptz and $1 < $2)",
                                       from, to))
    spells.push_back({row.get<LoadName>("load"), row.get<bool>("is_breach"), row.get<Instant>("began"),
                      row.get<Instant>("ended")});
  return spells;
}

std::map<LoadName, std::int64_t> count_retries(Database& database, Instant from, Instant to) {
  std::map<LoadName, std::int64_t> retries;
  for (const Row& row : database.query(R"(
           select load, count(*) from freshet.runs where attempt > 1 and started_at >= $1 and started_at < $2 group by load)",
                                       from, to))
    retries[row.get<LoadName>("load")] = row.get<std::int64_t>("count");
  return retries;
}

}  // namespace freshet
