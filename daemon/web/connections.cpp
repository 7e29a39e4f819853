#include "web/connections.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <vector>

#include "schedule/time.h"

namespace freshet {
namespace {

constexpr std::size_t most_clients = 128;
constexpr std::size_t longest_request = 16'384;
constexpr Duration time_to_ask = 5s;
constexpr Duration time_to_read_the_reply = 30s;

// Closing a socket that has unread bytes resets it, and the reply may be lost with it.
constexpr Duration time_to_leave = 1s;

constexpr std::string_view too_large =
    "HTTP/1.1 431 Request Header Fields Too Large\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";

bool would_block() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

Connections::Connections(Descriptor listener, Answer answer, Errands& errands)
    : listener_{std::move(listener)}, answer_{std::move(answer)}, errands_{errands} {
  ::fcntl(listener_.get(), F_SETFL, O_NONBLOCK);
  ::listen(listener_.get(), SOMAXCONN);  // httplib's own backlog is five.
}

void Connections::serve(const Wakeup& stop) {
  for (;;) {
    collect_replies();
    std::vector<pollfd> watched{
        {stop.fd(), POLLIN}, {listener_.get(), POLLIN}, {errands_.done().fd(), POLLIN}};
    for (const Client& client : clients_) {
      const bool writing = client.stage == Client::Stage::being_answered;
      // One that has asked may well have closed its half.
      watched.push_back(
          {client.errand ? -1 : client.socket.get(), static_cast<short>(writing ? POLLOUT : POLLIN)});
    }
    ::poll(watched.data(), watched.size(), clients_.empty() ? -1 : 500);
    if (watched[0].revents != 0) return;

    auto events = watched.begin() + 3;
    for (auto client = clients_.begin(); client != clients_.end(); ++events) {
      const bool keep = (events->revents == 0 || advance(*client)) && BootClock::now() < client->deadline;
      client = keep ? std::next(client) : clients_.erase(client);
    }
    if (watched[1].revents != 0) admit();
  }
}

void Connections::collect_replies() {
  errands_.done().clear();
  for (Client& client : clients_) {
    if (!client.errand || !client.errand->is_done) continue;
    client.bytes = std::move(std::exchange(client.errand, nullptr)->bytes);
    client.stage = Client::Stage::being_answered;
  }
}

// A newcomer is never turned away: a scraper is done in milliseconds, so the oldest client is not one.
void Connections::admit() {
  Descriptor socket{::accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
  const bool out_of_descriptors = !socket && (errno == EMFILE || errno == ENFILE);
  if (out_of_descriptors) wait_readable({}, 50ms);
  if (socket) clients_.push_back({std::move(socket), BootClock::now() + time_to_ask});
  if (clients_.size() > (out_of_descriptors ? 0 : most_clients)) clients_.pop_front();
}

bool Connections::advance(Client& client) {
  if (client.stage != Client::Stage::being_answered && !receive(client)) return false;
  return client.stage != Client::Stage::being_answered || send(client);
}

bool Connections::receive(Client& client) {
  std::array<char, longest_request> buffer;
  const ssize_t count = ::recv(client.socket.get(), buffer.data(), buffer.size(), 0);
  if (count <= 0) return count < 0 && would_block();
  if (client.stage == Client::Stage::leaving) return true;

  client.bytes.append(buffer.data(), static_cast<std::size_t>(count));
  const std::size_t end = std::min(client.bytes.find("\n\r\n"), client.bytes.find("\n\n"));
  if (end == std::string::npos && client.bytes.size() <= longest_request) return true;
  if (auto reply = end > longest_request ? std::string{too_large} : answer_(client.bytes)) {
    client.bytes = std::move(*reply);
    client.stage = Client::Stage::being_answered;
  } else {
    client.errand = errands_.send(std::move(client.bytes));
    client.stage = Client::Stage::waiting;
  }
  client.deadline = BootClock::now() + time_to_read_the_reply;
  return true;
}

bool Connections::send(Client& client) {
  const std::string_view rest = std::string_view{client.bytes}.substr(client.sent);
  const ssize_t count = ::send(client.socket.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
  if (count < 0) return would_block();
  client.sent += static_cast<std::size_t>(count);
  if (client.sent < client.bytes.size()) return true;

  ::shutdown(client.socket.get(), SHUT_WR);
  client = {std::move(client.socket), BootClock::now() + time_to_leave, Client::Stage::leaving};
  return true;
}

}  // namespace freshet
