// The Postgres that freshet keeps in its state folder when no --database is given. It listens only on a Unix
// socket in a folder that nobody else can enter, never runs as root, and outlives the daemon.
#pragma once

#include "control/address.h"

namespace freshet {

class PrivatePostgres {
 public:
  explicit PrivatePostgres(DatabaseAddress address);

  [[nodiscard]] bool exists() const;
  [[nodiscard]] bool running() const;

  // It is down, and nobody asked it to stop.
  [[nodiscard]] bool crashed() const;

  // Creates it if need be, and returns once it accepts connections. Any number of processes may call at once.
  void start() const;

  // Returns once it is down. False if it was not running.
  [[nodiscard]] bool stop() const;

 private:
  [[nodiscard]] bool accepts_connections() const;
  [[nodiscard]] Descriptor launch(const Descriptor& locked_folder) const;

  DatabaseAddress address_;
  fs::path folder_;
  fs::path data_;
};

}  // namespace freshet
