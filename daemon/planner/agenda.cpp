#include "planner/agenda.h"

#include <algorithm>

namespace freshet {

Agenda::Agenda(const Contract& contract, const LoadStates& states)
    : contract_{contract}, states_{states}, capacity_{contract, states} {
  entries_.reserve(contract.loads.size());
  for (const LoadName& name : contract.upstreams_first) {
    const std::size_t place = entries_.size();
    Entry& entry = entries_.emplace_back(Entry{&contract.at(name)});
    if (const LoadState& state = states.at(name); state.running()) entry.held_pools = state.held_pools;
    for (const LoadName& upstream : entry.load->after)
      entries_[place_of_.at(upstream)].downstream.push_back(place);
    place_of_.emplace(name, place);
  }
}

std::vector<const Load*> Agenda::update(Moment moment) {
  if (std::exchange(awake_since_, moment.awake_since) != moment.awake_since) {
    for (std::size_t place = 0; place < entries_.size(); ++place) stale_.insert(stale_.end(), place);
  }
  for (auto timer = timers_.begin(); timer != timers_.end() && timer->first <= moment.now; ++timer)
    stale_.insert(timer->second);
  const auto spread_from = [this](std::size_t place) {
    stale_.insert(entries_[place].downstream.begin(), entries_[place].downstream.end());
  };
  // A decision reads its upstreams' states, and from further up only what has reached their standings.
  for (const std::size_t place : std::vector(stale_.begin(), stale_.end())) spread_from(place);

  std::vector<const Load*> decided;
  while (!stale_.empty()) {
    const std::size_t place = stale_.extract(stale_.begin()).value();
    const Load& load = *decided.emplace_back(entries_[place].load);
    const Standing standing = assess_standing(load, contract_, states_, standings_, moment.now);
    if (std::exchange(standings_[load.name], standing) != standing) spread_from(place);
    withdraw(place);
    enter(place, decide(load, {contract_, states_, standings_, moment}));
  }
  return decided;
}

void Agenda::withdraw(std::size_t place) {
  Entry& entry = entries_[place];
  skipping_.erase(place);
  if (const auto until = std::exchange(entry.until, std::nullopt)) timers_.erase({*until, place});
  if (const auto pools = std::exchange(entry.held_pools, std::nullopt)) capacity_.release(*pools);
  if (const auto urgency = std::exchange(entry.urgency, std::nullopt)) {
    const auto line = lines_.find(entry.load->pools);
    line->second.erase(*urgency);
    if (line->second.empty()) lines_.erase(line);
  }
}

void Agenda::enter(std::size_t place, Decision decision) {
  Entry& entry = entries_[place];
  const Load& load = *entry.load;
  if (const LoadState& state = states_.at(load.name); state.running())
    capacity_.take(entry.held_pools.emplace(state.held_pools));

  if (const auto* start = std::get_if<Start>(&decision)) {
    const Instant deadline = standings_.at(load.name).deadline.value_or(Instant::max());
    entry.urgency.emplace(start->origin == Origin::backfill, -load.priority, deadline, start->due, load.name);
    lines_[load.pools].emplace(*entry.urgency, &load);
    entry.until = start->until;
  } else if (const auto* hold = std::get_if<Hold>(&decision)) {
    entry.until = hold->until;
  } else {
    skipping_.insert(place);
  }
  if (entry.until) timers_.emplace(*entry.until, place);
  entry.decision = std::move(decision);
}

std::vector<const Load*> Agenda::admitted() const {
  if (lines_.empty() || !capacity_.has_room({})) return {};
  using Rest = std::pair<Line::const_iterator, Line::const_iterator>;
  const auto more_urgent = [](const Rest& a, const Rest& b) { return a.first->first < b.first->first; };
  std::set<Rest, decltype(more_urgent)> heads;
  for (const auto& [pools, line] : lines_) heads.emplace(line.begin(), line.end());

  Capacity capacity = capacity_;
  // A load that needs two pools would never find both free, if backfills kept taking each in turn.
  std::set<std::string> closed_to_backfills;
  std::vector<const Load*> loads;
  while (!heads.empty()) {
    const auto [first, end] = heads.extract(heads.begin()).value();
    const Load& load = *first->second;
    const bool backfill = std::get<0>(first->first);
    const auto closed = [&](const std::string& pool) { return closed_to_backfills.contains(pool); };
    if (capacity.has_room(load.pools) && !(backfill && std::ranges::any_of(load.pools, closed))) {
      capacity.take(load.pools);
      loads.push_back(&load);
      if (std::next(first) != end) heads.emplace(std::next(first), end);
    } else if (!backfill) {
      closed_to_backfills.insert(load.pools.begin(), load.pools.end());
    }
  }
  return loads;
}

Moves Agenda::moves() const {
  Moves moves;
  if (!timers_.empty()) moves.wake_at = timers_.begin()->first;
  for (const std::size_t place : skipping_)
    moves.skips.emplace_back(entries_[place].load->name, std::get<Skip>(entries_[place].decision));
  if (!moves.skips.empty()) return moves;
  for (const Load* load : admitted())
    moves.starts.emplace_back(load->name, std::get<Start>(decision(load->name)));
  return moves;
}

}  // namespace freshet
