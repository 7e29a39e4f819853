// The loader's connection to freshet's own PostgreSQL database, which holds the runs and the lake's catalog.
#pragma once

#include <optional>
#include <utility>

#include "database/database.h"
#include "loader/ducklake/connection_limit.h"

namespace freshet::loader {

// Connects on first use, and again after `disconnect`.
class ControlConnection {
 public:
  explicit ControlConnection(DatabaseAddress address) : address_{std::move(address)} {}

  Database& get() {
    if (!database_) connect_when_there_is_room([this] { database_.emplace(address_, 30s); });
    return database_.value();
  }
  void disconnect() { database_.reset(); }
  // A firewall or a pooler may have closed a connection that was idle while the source was read.
  void disconnect_after_long_wait(Duration waited) {
    if (waited > 10s) disconnect();
  }
  [[nodiscard]] const DatabaseAddress& address() const { return address_; }

 private:
  DatabaseAddress address_;
  std::optional<Database> database_;
};

}  // namespace freshet::loader
