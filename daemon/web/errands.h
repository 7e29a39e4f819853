// Requests that may have to wait, answered one by one on a thread of their own.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "os/wait.h"

namespace freshet {

struct Errand {
  std::string bytes;  // The request; once it is done, the reply.
  std::atomic<bool> is_done = false;
};

class Errands {
 public:
  using Answer = std::function<std::string(const std::string&)>;

  // `tidy` is called on the same thread, when there has been nothing to do for a minute.
  Errands(Answer answer, std::function<void()> tidy);
  Errands(const Errands&) = delete;
  Errands& operator=(const Errands&) = delete;
  ~Errands() { stop_.raise(); }

  // One that nobody holds any more is not run.
  std::shared_ptr<Errand> send(std::string request);

  // Raised when one is done.
  Wakeup& done() { return done_; }

 private:
  void work();
  bool run_next();

  Answer answer_;
  std::function<void()> tidy_;
  std::mutex mutex_;
  std::deque<std::weak_ptr<Errand>> queue_;
  Wakeup queued_;
  Wakeup done_;
  Wakeup stop_;
  std::jthread thread_;
};

}  // namespace freshet
