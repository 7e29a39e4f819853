#include "database/database.h"

#include <fmt/core.h>
#include <sys/socket.h>

#include <atomic>
#include <csignal>
#include <pqxx/pqxx>
#include <sstream>
#include <thread>

#include "os/wait.h"

// libpqxx 7.10 deprecates the calls used here, and their replacements are missing from 6.4 and 7.8, which
// Debian 12 and Ubuntu 24.04 have.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace freshet {
namespace {

// libpq's messages have several lines, and a log entry has one.
std::string join_lines(const char* message) {
  std::string line;
  std::istringstream words{message};
  for (std::string word; words >> word;) line.append(line.empty() ? "" : " ").append(word);
  return line;
}

// SQLSTATE classes 08 and 57 are for a connection that has broken, and a server that is going down.
bool is_statement_error(const std::exception& error) {
  const auto* answer = dynamic_cast<const pqxx::sql_error*>(&error);
  const std::string state = answer != nullptr ? answer->sqlstate() : "";
  return !state.empty() && !state.starts_with("08") && !state.starts_with("57");
}

void deliver_rows(const pqxx::result& result, const std::function<void(Row)>& take) {
  const auto columns = std::make_shared<std::vector<std::string>>();
  for (pqxx::row::size_type column = 0; column < result.columns(); ++column) {
    columns->emplace_back(result.column_name(column));
  }
  for (const auto& row : result) {
    std::vector<SqlValue> values;
    values.reserve(columns->size());
    for (const auto& field : row) values.push_back(field.is_null() ? SqlValue{} : SqlValue{field.c_str()});
    take({columns, std::move(values)});
  }
}

}  // namespace

// libpqxx waits for a reply for ever, and a proxy that has stopped forwarding sends no error. The only way to
// end that wait is to shut the socket down from another thread. That thread sleeps until a deadline passes.
class QueryTimeoutWatchdog {
 public:
  explicit QueryTimeoutWatchdog(const FileDescriptor& socket)
      : thread_{[this, &socket] {
          // The main thread may block signals later in order to queue them. Delivered here, they would end
          // the process.
          sigset_t all;
          ::sigfillset(&all);
          ::pthread_sigmask(SIG_BLOCK, &all, nullptr);
          wait_readable({timer_.fd(), stop_.fd()});
          if (!timer_.expired()) return;
          fired_ = true;
          ::shutdown(socket.get(), SHUT_RDWR);
        }} {}
  QueryTimeoutWatchdog(const QueryTimeoutWatchdog&) = delete;
  QueryTimeoutWatchdog& operator=(const QueryTimeoutWatchdog&) = delete;
  ~QueryTimeoutWatchdog() { stop_.raise(); }

  template <typename Call>
  auto guard(Duration deadline, Call call) {
    timer_.set(deadline);
    try {
      auto result = call();
      timer_.cancel();
      return result;
    } catch (const std::exception& error) {
      timer_.cancel();
      if (fired_)
        throw ConnectionLost{fmt::format("the database did not answer within {}", format_duration(deadline))};
      if (is_statement_error(error))
        throw DatabaseError{"the database refused a statement: " + join_lines(error.what())};
      throw ConnectionLost{"the database failed: " + join_lines(error.what())};
    }
  }

 private:
  Timer timer_;
  WakeupEvent stop_;
  std::atomic<bool> fired_ = false;
  std::jthread thread_;
};

class NotificationReceiver final : public pqxx::notification_receiver {
 public:
  explicit NotificationReceiver(pqxx::connection& connection)
      : pqxx::notification_receiver{connection, "freshet"} {}
  void operator()(const std::string& /*payload*/, int /*sender*/) override { notified = true; }
  bool notified = false;
};

struct Database::Connection {
  explicit Connection(const ConnectionString& address)
      : session{address.text},
        // A duplicate, because libpq closes its descriptor on an error, and the number could then be reused.
        socket{duplicate_descriptor(session.sock())} {
#if PQXX_VERSION_MAJOR < 7
    // Version 6 would reconnect by itself, with a socket that the watchdog does not know.
    session.inhibit_reactivation(true);
#endif
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  // The receiver's destructor sends UNLISTEN, and would wait for the answer.
  ~Connection() {
    if (receiver) ::shutdown(socket.get(), SHUT_RDWR);
  }

  pqxx::connection session;
  pqxx::quiet_errorhandler no_notices_on_stderr{session};
  FileDescriptor socket;
  QueryTimeoutWatchdog watchdog{socket};
  std::unique_ptr<NotificationReceiver> receiver;
  bool is_behind_pooler = false;
};

Database::Database(const DatabaseAddress& address, Duration deadline) : deadline_{deadline} {
  try {
    connection_ = std::make_unique<Connection>(connection_string(address, deadline));
  } catch (const std::runtime_error& error) {
    throw ConnectionLost{"cannot reach the database: " + error_with_tls_advice(join_lines(error.what()))};
  }
  // A pooler reports a process id at login that is not the server's. Without a pooler, JIT is turned off,
  // because compiling a statement about thousands of loads takes many times longer than running it.
  connection_->is_behind_pooler = query("select set_config('jit', 'off', false) where pg_backend_pid() = $1",
                                        std::int64_t{connection_->session.backendpid()})
                                      .empty();
}

Database::~Database() = default;

void Database::execute(const std::function<void(Row)>& take, const char* sql,
                       const std::vector<SqlValue>& parameters) {
  std::vector<const char*> texts;
  texts.reserve(parameters.size());
  for (const SqlValue& parameter : parameters) texts.push_back(parameter ? parameter->c_str() : nullptr);
  const pqxx::result result = connection_->watchdog.guard(deadline_, [&] {
    return pqxx::nontransaction{connection_->session}.exec_params(sql,
                                                                  pqxx::prepare::make_dynamic_params(texts));
  });
  deliver_rows(result, take);
}

void Database::run_script(const std::string& sql, Duration deadline) {
  connection_->watchdog.guard(deadline, [&] { return pqxx::nontransaction{connection_->session}.exec(sql); });
}

void Database::listen() {
  if (connection_->is_behind_pooler) return;
  connection_->receiver = connection_->watchdog.guard(
      deadline_, [&] { return std::make_unique<NotificationReceiver>(connection_->session); });
}

bool Database::take_notifications() {
  connection_->watchdog.guard(deadline_, [&] { return connection_->session.get_notifs(); });
  return connection_->receiver && std::exchange(connection_->receiver->notified, false);
}

const FileDescriptor& Database::socket() const { return connection_->socket; }

}  // namespace freshet

#pragma GCC diagnostic pop
