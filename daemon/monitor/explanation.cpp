#include "monitor/explanation.h"

#include <fmt/core.h>

#include <algorithm>

#include "contract/spelling.h"

namespace freshet {
namespace {

using Cause = Hold::Cause;

constexpr std::size_t most_listed = 10;

class Explainer {
 public:
  Explainer(const Contract& contract, const LoadStates& states, Moment moment,
            const std::string& not_dispatching)
      : contract_{contract},
        states_{states},
        now_{moment.now},
        plan_{make_plan(contract, states, moment)},
        assessments_{assess(contract, states, moment, not_dispatching).loads} {}

  Explanation explain(const Load& load) && {
    explanation_.assessment = assessment_of(load.name);
    explanation_.backfill = describe_backfill(states_.at(load.name));
    const Load* at_fault = &load;
    while (const Load* upstream = upstream_in_the_way(*at_fault)) {
      at_fault = upstream;
      const Assessment& its = assessment_of(upstream->name);
      explanation_.waits_for.push_back(
          fmt::format("{}, which is {}: {}", upstream->name.text(), to_string(its.freshness), its.reason));
    }
    advise(*at_fault);
    return std::move(explanation_);
  }

 private:
  [[nodiscard]] const Assessment& assessment_of(const LoadName& load) const {
    return *std::ranges::lower_bound(assessments_, load, {}, &Assessment::load);
  }

  [[nodiscard]] const Load* upstream_in_the_way(const Load& load) const {
    const auto* hold = std::get_if<Hold>(&plan_.decisions.at(load.name));
    if (hold == nullptr) return nullptr;
    if (hold->cause == Cause::upstream) return &contract_.at(LoadName{hold->subject});
    if (hold->cause != Cause::idle || load.timetable) return nullptr;
    // A follower is idle for as long as its upstream fails to land.
    const auto late = std::ranges::find_if(load.after, [this](const LoadName& upstream) {
      return !contract_.at(upstream).disabled &&
             plan_.standings.at(upstream).blocks_from.value_or(Instant::max()) <= now_;
    });
    return late == load.after.end() ? nullptr : &contract_.at(*late);
  }

  void offer(const std::string& verb, const LoadName& load, std::string purpose) {
    explanation_.remedies.push_back({fmt::format("freshet {} {}", verb, load.text()), std::move(purpose)});
  }

  void advise(const Load& load) {
    const auto* hold = std::get_if<Hold>(&plan_.decisions.at(load.name));
    if (hold == nullptr) return;
    switch (hold->cause) {
      case Cause::disabled:
        return offer("run --force", load.name,
                     "runs it once; to enable it, edit " + load.disabled.value().by);
      case Cause::paused:
        return offer("resume", load.name, "ends the pause");
      case Cause::no_load_file:
        return explanation_.remedies.push_back(
            {"freshet validate", "shows what is wrong with its load file"});
      case Cause::no_lake:
        return explanation_.remedies.push_back({"freshet doctor", "says where the lake should be"});
      case Cause::running:
        offer("logs -f", load.name, "follows the run");
        return offer("cancel", load.name, "stops it, if it hangs");
      case Cause::capacity:
        return advise_on_holders(hold->subject);
      default:
        const Run* run = states_.at(load.name).last_try();
        if (run != nullptr && run->status != RunStatus::succeeded)
          offer("logs", load.name, "shows what the last try said");
        return offer("trigger", load.name,
                     hold->cause == Cause::backoff ? "tries now, without the backoff" : "runs it now");
    }
  }

  void advise_on_holders(const std::string& pool) {
    std::vector<const Run*> holders;
    for (const auto& [name, state] : states_) {
      if (state.running() && (pool.empty() || std::ranges::count(state.held_pools, pool) > 0))
        holders.push_back(&state.last_run.value());
    }
    std::ranges::sort(holders, {}, &Run::started_at);
    for (std::size_t place = 0; place < std::min(holders.size(), most_listed); ++place) {
      const Run& run = *holders[place];
      explanation_.waits_for.push_back(fmt::format("{}, whose run {} has held a place of {} for {}",
                                                   run.load.text(), to_string(run.id), name_of_pool(pool),
                                                   format_duration(now_ - run.started_at.value_or(now_))));
    }
    if (holders.size() > most_listed)
      explanation_.waits_for.push_back("and " + count_of(holders.size() - most_listed, "newer run"));
    if (!holders.empty())
      offer("cancel", holders.front()->load, "frees the place that has been held longest");
    explanation_.remedies.push_back({"freshet forecast", "shows whether this happens every day"});
  }

  const Contract& contract_;
  const LoadStates& states_;
  Instant now_;
  Plan plan_;
  std::vector<Assessment> assessments_;
  Explanation explanation_;
};

}  // namespace

Explanation explain(const Load& load, const Contract& contract, const LoadStates& states, Moment moment,
                    const std::string& not_dispatching) {
  Explanation explanation = Explainer{contract, states, moment, not_dispatching}.explain(load);
  if (!not_dispatching.empty())
    explanation.remedies.insert(explanation.remedies.begin(),
                                {"freshet doctor", "looks into why " + not_dispatching});
  return explanation;
}

std::string describe_backfill(const LoadState& state) {
  const Backfill& backfill = state.backfill;
  if (backfill.slots == 0) return "";
  std::string text = fmt::format("{} of {} succeeded", backfill.succeeded,
                                 count_of(static_cast<std::size_t>(backfill.slots), "slot"));
  if (const int failed = backfill.slots - backfill.succeeded - state.backfill_left(); failed > 0)
    text += fmt::format(", {} failed or cancelled", failed);
  if (state.backfill_left() > 0) text += fmt::format(", {} to go", state.backfill_left());
  return text;
}

}  // namespace freshet
