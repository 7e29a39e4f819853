#include "worker/vault/reading.h"

#include <fmt/core.h>

#include <set>

#include "worker/output.h"
#include "worker/vault/growth.h"
#include "worker/vault/tables.h"

namespace freshet::worker {
namespace {

class LandingReader {
 public:
  LandingReader(Duck& duck, Blueprint& blueprint, const LoadName& load, bool may_pass_over)
      : duck_{duck}, blueprint_{blueprint}, load_{load}, may_pass_over_{may_pass_over} {}

  void read(const SourceLanding& landing) {
    std::vector<Turn> turns = turns_at(landing);
    try {
      if (!landing.readable_at) return pass_over_the_expired(turns);
      DuckTransaction all_of_it_or_none{duck_};
      entered_.clear();
      for (Turn& turn : turns) on_behalf_of(turn.target, [&] { take(landing, turn); });
      all_of_it_or_none.commit();
    } catch (const VaultFailure& failure) {
      return pass_over_the_refused(landing, turns, failure);
    }
    for (const auto& [target, feed, rows] : turns) {
      target.rows.read += rows.read;
      target.rows.rejected += rows.rejected;
      std::tie(feed.record.seen_snapshot, feed.record.seen_run) = std::pair{landing.snapshot, landing.run};
      after_a_gap_.erase(&feed);
    }
  }

 private:
  struct Turn {
    Target& target;
    Feed& feed;
    RowCounts rows;
  };

  // Satellites come first. They enter their keys as they go, which mostly leaves their parents nothing to
  // read.
  std::vector<Turn> turns_at(const SourceLanding& landing) {
    std::vector<Turn> turns;
    for (auto target = blueprint_.targets.rbegin(); target != blueprint_.targets.rend(); ++target) {
      for (Feed& feed : target->feeds) {
        if (feed.record.source == landing.lake_table && feed.record.seen_snapshot < landing.snapshot)
          turns.push_back({*target, feed});
      }
    }
    return turns;
  }

  void take(const SourceLanding& landing, Turn& turn) {
    const auto& [target, feed, rows] = turn;
    const bool has_versions = target.table->has_versions();
    const Target& parent = has_versions ? *target.parents.front() : target;
    const auto [entry, is_first] = entered_.try_emplace({&parent, feed.key, feed.record.seen_run});
    Arrival arrival{duck_, blueprint_.vault.hash, feed, landing, after_a_gap_.contains(&feed)};
    if (is_first || has_versions) entry->second = hold_arrivals(arrival, target);
    turn.rows = entry->second;
    if (is_first) enter_keys(arrival, parent);
    if (target.table->kind == VaultTable::Kind::satellite) add_versions(arrival, target);
    if (target.table->kind == VaultTable::Kind::status) add_comings_and_goings(arrival, target);
  }

  // A feed that has read nothing yet starts from the history that the lake still holds.
  void pass_over_the_expired(const std::vector<Turn>& turns) {
    for (const Turn& turn : turns) {
      if (turn.feed.record.seen_snapshot > 0)
        throw VaultFailure{*turn.target.table, bad_configuration("it has expired unread")};
      after_a_gap_.insert(&turn.feed);
    }
  }

  void pass_over_the_refused(const SourceLanding& landing, const std::vector<Turn>& turns,
                             const VaultFailure& failure) {
    const std::string what = fmt::format("the landing of {} by run {}: {}", turns.front().feed.source->text(),
                                         to_string(landing.run), failure.what());
    if (!may_pass_over_ || landing.is_latest) {
      const std::string remedy = fmt::format(
          ". {}`freshet lake reset {}` lets the next run pass over this landing, and lose the versions that "
          "only it had",
          landing.is_latest ? "Once a mended one has followed, " : "", load_.text());
      throw VaultFailure{failure.table(), {failure.exit_code(), what + remedy}};
    }
    say("warning: passed over " + what);
    for (const Turn& turn : turns) after_a_gap_.insert(&turn.feed);
  }

  Duck& duck_;
  Blueprint& blueprint_;
  const LoadName& load_;
  bool may_pass_over_;
  std::set<const Feed*> after_a_gap_;
  // Of this landing: which columns have entered which hub or link, from which run on.
  std::map<std::tuple<const Target*, Places, RunId>, RowCounts> entered_;
};

}  // namespace

void read_landings(Duck& duck, Blueprint& blueprint, const LoadName& load, bool may_pass_over) {
  for (const Target& target : blueprint.targets) hold_fresh_rows(duck, target);
  LandingReader reader{duck, blueprint, load, may_pass_over};
  for (const SourceLanding& landing : blueprint.landings) reader.read(landing);
  for (Target& target : blueprint.targets) target.rows.inserted = duck.count(new_rows(target));
}

}  // namespace freshet::worker
