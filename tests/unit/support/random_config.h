// Scheduler files drawn at random, for property tests.
#pragma once

#include <random>
#include <string>

namespace freshet {

struct Dice {
  explicit Dice(unsigned seed) : engine{seed} {}
  // From 0 to `sides` - 1.
  int roll(int sides) { return std::uniform_int_distribution{0, sides - 1}(engine); }
  const auto& pick(const auto& choices) {
    return choices.at(static_cast<std::size_t>(roll(static_cast<int>(choices.size()))));
  }

  std::mt19937 engine;
};

// Loads A_L0, A_L1, ... that crowd the small hours and two pools. Some follow others.
std::string random_scheduler(Dice& dice, int loads);

}  // namespace freshet
