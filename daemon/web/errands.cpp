#include "web/errands.h"

#include "schedule/time.h"

namespace freshet {

Errands::Errands(Answer answer, std::function<void()> tidy)
    : answer_{std::move(answer)}, tidy_{std::move(tidy)}, thread_{[this] { work(); }} {}

std::shared_ptr<Errand> Errands::send(std::string request) {
  auto errand = std::make_shared<Errand>(std::move(request));
  const std::scoped_lock lock{mutex_};
  std::erase_if(queue_, [](const std::weak_ptr<Errand>& queued) { return queued.expired(); });
  queue_.push_back(errand);
  queued_.raise();
  return errand;
}

void Errands::work() {
  for (bool is_tidy = true; !wait_readable({stop_.fd()}, 0s);) {
    if (wait_readable({queued_.fd(), stop_.fd()}, is_tidy ? std::nullopt : std::optional<Duration>{1min})) {
      is_tidy = !run_next() && is_tidy;
    } else if (!std::exchange(is_tidy, true)) {
      tidy_();
    }
  }
}

bool Errands::run_next() {
  std::shared_ptr<Errand> errand;
  {
    const std::scoped_lock lock{mutex_};
    for (; !errand && !queue_.empty(); queue_.pop_front()) errand = queue_.front().lock();
    if (queue_.empty()) queued_.clear();
  }
  if (!errand) return false;
  errand->bytes = answer_(errand->bytes);
  errand->is_done = true;
  done_.raise();
  return true;
}

}  // namespace freshet
