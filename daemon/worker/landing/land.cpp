#include <fmt/core.h>

#include "worker/failure.h"
#include "worker/landing/entity_landing.h"
#include "worker/output.h"
#include "worker/tasks.h"

namespace freshet::worker {
namespace {

// An entity that fails does not stop the others.
class Tally {
 public:
  // Returns what went wrong; empty if nothing did.
  std::string attempt(const std::function<void()>& work) {
    if (!unreachable_.empty()) return unreachable_;
    try {
      work();
      return "";
    } catch (const Failure& failure) {
      last_code_ = failure.exit_code();
      return printable(failure.what());
    } catch (const std::exception& error) {
      last_code_ = exit_try_again;
      if (dynamic_cast<const Unreachable*>(&error) != nullptr) unreachable_ = printable(error.what());
      return printable(error.what());
    }
  }

  // The run is retried if that may help any entity.
  void count_the_failure() { exit_code_ = exit_code_ == exit_try_again ? exit_code_ : last_code_; }
  [[nodiscard]] int exit_code() const { return exit_code_; }

 private:
  std::string unreachable_;
  int last_code_ = 0;
  int exit_code_ = 0;
};

// From the record, which alone knows whether a commit that got no reply has happened.
LandingRecord settle(Workshop& workshop, const Entity& entity, const std::string& problem) {
  if (!problem.empty()) {
    workshop.control.drop();
    record_failure(workshop.control.get(), workshop.job.run, entity, problem);
  }
  for (LandingRecord& landing : list_landings(workshop.control.get(), {.runs = {workshop.job.run.id}})) {
    if (landing.entity == entity.name) return std::move(landing);
  }
  return {.status = "failed", .problem = problem};
}

}  // namespace

int land(const Job& job) {
  Workshop workshop{job, Lake::Use::write};
  if (!job.lake.arguments.empty()) mark_partial(workshop.control.get(), job.run);
  std::map<std::string, EntityState> states =
      read_entity_states(workshop.control.get(), job.load, job.run.id);
  Tally tally;
  for (const Entity* entity : workshop.entities()) {
    const BootClock::time_point began = BootClock::now();
    const EntityState& state = states[entity->name];
    if (state.landed_in_earlier_try) record_kept(workshop.control.get(), job.run, *entity);
    const std::string problem = state.landed_in_earlier_try ? "" : tally.attempt([&] {
      EntityLanding{workshop, *entity, state}.write();
    });
    fs::remove_all(spool_of(workshop));
    if (!problem.empty()) say(fmt::format("{}: error: {}", entity->name, problem));

    const LandingRecord landing = settle(workshop, *entity, problem);
    if (landing.status == "failed") {
      tally.count_the_failure();
    } else {
      say(fmt::format("{}: {}{} ({})", entity->name, problem.empty() ? "" : "it has landed all the same: ",
                      describe(landing), format_duration(BootClock::now() - began)));
    }
  }
  return tally.exit_code();
}

int rehearse(const Job& job) {
  Workshop workshop{job, Lake::Use::read};
  std::map<std::string, EntityState> states =
      read_entity_states(workshop.control.get(), job.load, std::nullopt);
  Tally tally;
  for (const Entity* entity : workshop.entities()) {
    const std::string problem = tally.attempt([&] {
      say(fmt::format("{}: would have {}", entity->name,
                      describe(EntityLanding{workshop, *entity, states[entity->name]}.preview())));
    });
    if (problem.empty()) continue;
    say(fmt::format("{}: would fail: {}", entity->name, problem));
    tally.count_the_failure();
  }
  say("a dry run: nothing was written");
  return tally.exit_code() == 0 ? 0 : 1;
}

}  // namespace freshet::worker
