#include "loader/cdc/change_stream.h"

#include <fmt/core.h>

#include <thread>

#include "os/wait.h"
#include "schedule/time.h"
#include "text/strings.h"

namespace freshet::loader {
namespace {

// A data message starts with a tag, two WAL positions and a time. A keepalive has a tag, one position, a time
// and a flag.
constexpr std::size_t data_header_bytes = 25;
constexpr std::size_t keepalive_bytes = 18;

void start_streaming(const PostgresSession& session, const std::string& replication_slot) {
  // SET LOCAL needs a transaction, and there is none here.
  session.query(replace_all(postgres_text_settings, "local ", ""));
  const std::string command =
      fmt::format("START_REPLICATION SLOT {0} LOGICAL 0/0 (proto_version '1', publication_names '{0}')",
                  replication_slot);
  PGresult* reply = ::PQexec(session.get(), command.c_str());
  if (::PQresultStatus(reply) != PGRES_COPY_BOTH) {
    session.check(reply);
    throw pgoutput::MalformedMessage{"the source has not started to send its changes"};
  }
  ::PQclear(reply);
}

// The three WAL positions in the message are 0, so it confirms nothing.
void send_status(const PostgresSession& session, bool wants_a_keepalive) {
  std::string status(34, '\0');
  status.front() = 'r';
  status.back() = wants_a_keepalive ? '\1' : '\0';
  if (::PQputCopyData(session.get(), status.data(), static_cast<int>(status.size())) != 1 ||
      ::PQflush(session.get()) != 0)
    session.check(nullptr);
}

// How far the server has decoded.
Lsn lsn_of_keepalive(std::string_view keepalive) {
  std::uint64_t lsn = 0;
  for (const char byte : keepalive.substr(1, 8)) lsn = lsn << 8U | static_cast<unsigned char>(byte);
  return Lsn{lsn};
}

// While the server decodes the changes of other tables, it reports its position only when asked.
void wait_for_data(const PostgresSession& session) {
  // The server sends each change by itself. Being woken for each would take most of both sides' time.
  if (!wait_readable({::PQsocket(session.get())}, 0s)) std::this_thread::sleep_for(1ms);
  if (!wait_readable({::PQsocket(session.get())}, 1s)) send_status(session, true);
  if (::PQconsumeInput(session.get()) == 0) session.check(nullptr);
}

}  // namespace

void stream_changes(const PostgresSession& session, const std::string& replication_slot, Lsn until,
                    const std::function<bool(std::string_view)>& on_message) {
  start_streaming(session, replication_slot);
  send_status(session, true);
  for (;;) {
    char* buffer = nullptr;
    const int size = ::PQgetCopyData(session.get(), &buffer, 1);
    const std::unique_ptr<char, void (*)(void*)> owned{buffer, ::PQfreemem};
    if (size < 0) {
      session.check(::PQgetResult(session.get()));
      throw std::runtime_error{"the source has stopped sending its changes; it may be shutting down"};
    }
    const std::string_view message{buffer, static_cast<std::size_t>(size)};
    if (message.empty()) {
      wait_for_data(session);
    } else if (message.front() == 'w' && message.size() > data_header_bytes) {
      if (!on_message(message.substr(data_header_bytes))) return;
    } else if (message.front() != 'k' || message.size() != keepalive_bytes) {
      throw pgoutput::MalformedMessage{
          "the source has sent a message that is neither a change nor a keepalive"};
    } else if (lsn_of_keepalive(message) >= until) {
      return;
    } else if (message.back() != '\0') {
      send_status(session, false);
    }
  }
}

}  // namespace freshet::loader
