#include "auditor.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "monitor/freshness.h"

namespace freshet {

void Auditor::require(bool holds, const LoadName& load, const char* what) const {
  if (!holds) throw std::runtime_error{fmt::format("at {}, {} {}", format_utc(now()), load.text(), what)};
}

Auditor::Book& Auditor::book_of(const LoadName& name) {
  Book& book = books_.at(name);
  const Load& load = simulation_.contract().at(name);
  const Instant since = std::exchange(book.counted_through, now());
  if (load.disabled || !load.timetable || since == now()) return book;
  for (const Instant slot : load.timetable->slots(since, now())) {
    book.open_slots.insert(slot);
    book.owed.push_back(slot);
  }
  return book;
}

void Auditor::deploy(Contract contract) {
  for (const auto& [name, load] : simulation_.contract().loads) book_of(name);
  followers_.clear();
  for (const auto& [name, load] : contract.loads) {
    Book& book = books_.try_emplace(name, Book{now()}).first->second;
    if (load.disabled) book.retries.clear();
    if (load.disabled || load.timetable) continue;
    for (const LoadName& upstream : load.after) followers_.emplace(upstream, name);
  }
  simulation_.deploy(std::move(contract));
}

void Auditor::pause(const LoadName& load, Instant until) {
  books_.at(load).paused_until = until;
  simulation_.change(load).pause = Pause{"the simulation", "a fault", until, now()};
}

void Auditor::take_places(const Load& load) {
  const Contract& contract = simulation_.contract();
  require(++places_taken_[""] <= contract.max_concurrent, load.name, "exceeds max_concurrent");
  for (const std::string& pool : load.pools)
    require(++places_taken_[pool] <= contract.pools.at(pool), load.name, "exceeds a pool");
}

Duration Auditor::start(const Load& load, const Run& run) {
  Book& book = book_of(load.name);
  require(!book.running, load.name, "overlaps itself");
  require(!load.disabled && book.paused_until <= now(), load.name, "starts while it is disabled or paused");
  take_places(load);
  if (run.attempt > 1) {
    const auto retry = std::ranges::find_if(book.retries, [&run](const Retry& due) {
      return std::tuple{due.failed.origin, due.failed.slot, due.failed.attempt + 1} ==
             std::tuple{run.origin, run.slot, run.attempt};
    });
    require(retry != book.retries.end() && retry->not_before <= now(), load.name,
            "is retried against the policy");
    book.retries.erase(retry);
  } else if (run.origin == Origin::schedule && load.timetable) {
    require(book.open_slots.erase(run.slot) == 1, load.name,
            "starts a slot that it does not have, or starts one twice");
  }
  book.running = run;
  book.pools = load.pools;
  ++runs_;
  const int longest_seconds = has_faults_ && dice_.roll(150) == 0 ? 12 * 3600 : 600;
  return (1 + dice_.roll(longest_seconds)) * 1s;
}

Outcome Auditor::finish(const LoadName& name) {
  Book& book = book_of(name);
  const Run run = std::exchange(book.running, std::nullopt).value();
  --places_taken_[""];
  for (const std::string& pool : book.pools) --places_taken_[pool];

  if (!has_faults_ || dice_.roll(8) > 0) {
    book.last_success = run.started_at;
    std::erase_if(book.owed, [&run](Instant owed) { return owed <= run.started_at; });
    for (auto [link, end] = followers_.equal_range(name); link != end; ++link)
      books_.at(link->second).owed.push_back(now());
    return {RunStatus::succeeded, 0};
  }
  Outcome outcome = dice_.pick(std::array{Outcome{RunStatus::failed, 1}, Outcome{RunStatus::failed, 65},
                                          Outcome{RunStatus::timed_out}, Outcome{RunStatus::lost}});
  const RetryPolicy& policy = simulation_.contract().retry;
  if (outcome.exit_code != 65 && run.attempt <= policy.retries && !simulation_.contract().at(name).disabled)
    book.retries.push_back({run, now() + policy.backoff * (1 << (run.attempt - 1))});
  return outcome;
}

void Auditor::miss(const LoadName& load, Instant slot) {
  require(book_of(load).open_slots.erase(slot) == 1, load,
          "misses a slot that it does not have, or has dealt with");
}

void Auditor::check_staleness() {
  const Contract& contract = simulation_.contract();
  std::set<LoadName> broken;
  for (const LoadName& name : contract.upstreams_first) {
    const Load& load = contract.at(name);
    const Book& book = book_of(name);
    const bool is_late = !book.owed.empty() && book.owed.front() + load.promise.grace <= now();
    const bool is_old =
        load.promise.max_age && book.last_success && *book.last_success + *load.promise.max_age <= now();
    const bool follows_a_stale_one =
        !load.timetable && std::ranges::any_of(load.after, [&broken](const LoadName& upstream) {
          return broken.contains(upstream);
        });
    if (!load.disabled && book.paused_until <= now() && (is_late || is_old || follows_a_stale_one))
      broken.insert(name);
  }
  for (const Assessment& load : assess(contract, simulation_.states(), simulation_.moment(), "").loads) {
    const bool is_broken = broken.contains(load.load);
    require(is_broken == (load.freshness == Freshness::stale), load.load,
            is_broken ? "has broken its promise, and is not stale" : "is stale, and has kept its promise");
  }
}

void Auditor::check_recovery(Instant instant) {
  for (const auto& [name, load] : simulation_.contract().loads) {
    const Book& book = book_of(name);
    require(book.open_slots.empty() || *book.open_slots.begin() > instant, name,
            "has a slot that has neither run nor been missed");
    require(book.owed.empty() || book.owed.front() > instant, name, "has not recovered");
    // A retry may be dropped only for a later run.
    for (const Retry& retry : book.retries)
      require(book.last_success > retry.failed.slot, name, "has lost a retry");
  }
}

}  // namespace freshet
