#include "web/server.h"

#include <fmt/core.h>
#include <httplib.h>

#include <charconv>

#include "contract/spelling.h"
#include "monitor/metrics.h"
#include "web/access.h"
#include "web/connections.h"

namespace freshet {
namespace {

using httplib::Request;
using httplib::Response;

struct Endpoint {
  std::string host;
  std::uint16_t port = 0;
};

Endpoint parse_endpoint(const std::string& listen) {
  const auto colon = listen.rfind(':');
  Endpoint endpoint{listen.substr(0, colon)};
  const char* last = listen.data() + listen.size();
  const auto [end, error] = std::from_chars(listen.data() + (colon + 1), last, endpoint.port);
  if (colon == std::string::npos || endpoint.host.empty() || error != std::errc{} || end != last) {
    throw std::invalid_argument{
        fmt::format("--listen is {}; write host:port, such as 127.0.0.1:9477", quote(listen))};
  }
  if (endpoint.host.starts_with('[') && endpoint.host.ends_with(']'))
    endpoint.host = endpoint.host.substr(1, endpoint.host.size() - 2);
  return endpoint;
}

void answer(Response& response, int status, const std::string& line) {
  response.status = status;
  response.set_content(line + "\n", "text/plain; charset=utf-8");
}

void answer_probe(Response& response, const std::string& problem) {
  answer(response, problem.empty() ? 200 : 503, problem.empty() ? "ok" : problem);
}

std::string why_not_ready(const Observation& observation) {
  if (!observation.database_problem.empty()) return observation.database_problem;
  return observation.config ? "" : "no config is active yet";
}

// One request and its reply, in memory.
class Exchange final : public httplib::Stream {
 public:
  explicit Exchange(std::string_view request) : request_{request} {}

  [[nodiscard]] bool is_readable() const override { return true; }
  [[nodiscard]] bool is_writable() const override { return true; }
  [[nodiscard]] socket_t socket() const override { return -1; }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}

  ssize_t read(char* into, std::size_t size) override {
    const std::size_t count = request_.copy(into, size);
    request_.remove_prefix(count);
    return static_cast<ssize_t>(count);
  }

  ssize_t write(const char* bytes, std::size_t size) override {
    reply.append(bytes, size);
    return static_cast<ssize_t>(size);
  }

  std::string reply;

 private:
  std::string_view request_;
};

// Ranges can multiply a reply a thousandfold, and httplib's Brotli takes most of a second over /metrics.
void keep_cheap(Request& request) {
  request.ranges.clear();
  const bool gzip = request.get_header_value("Accept-Encoding").find("gzip") != std::string::npos;
  request.headers.erase("Accept-Encoding");
  if (gzip) request.set_header("Accept-Encoding", "gzip");
}

bool turn_away(const Access& access, const Request& request, Response& response) {
  if (!access.allows(request.path, request.get_header_value("Authorization"))) {
    response.set_header("WWW-Authenticate", "Bearer");
    answer(response, 401, access.how_to_get_in());
  } else if (request.method != "GET" && request.method != "HEAD") {
    response.set_header("Allow", "GET, HEAD");
    answer(response, 405, "nothing can be changed from here");
  }
  return !response.body.empty();
}

}  // namespace

// httplib binds, parses and routes. The sockets are left to Connections.
struct WebServer::Server : httplib::Server {
  [[nodiscard]] int listener() const { return svr_sock_; }

  std::string reply_to(const std::string& request) {
    Exchange exchange{request};
    bool closed = false;
    process_request(exchange, true, closed, keep_cheap);
    return std::move(exchange.reply);
  }

  Wakeup stopping;
  std::jthread thread;
};

WebServer::WebServer(const std::string& listen, std::string token) : server_{std::make_unique<Server>()} {
  // httplib's default is SO_REUSEPORT, under which two daemons would share a port and each get half the
  // scrapes.
  server_->set_socket_options([](int socket) {
    const int yes = 1;
    ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  server_->set_tcp_nodelay(true);

  const auto [host, wanted] = parse_endpoint(listen);
  errno = 0;
  const int port =
      wanted == 0 ? server_->bind_to_any_port(host) : (server_->bind_to_port(host, wanted) ? wanted : -1);
  if (port < 0) {
    throw std::runtime_error{
        fmt::format("cannot listen on {}: {}; choose another address with --listen (FRESHET_LISTEN)", listen,
                    errno == 0 ? "no such host" : std::generic_category().message(errno))};
  }
  url_ = fmt::format("http://{}:{}", listen.substr(0, listen.rfind(':')), port);

  const Access access{is_on_loopback(server_->listener()), std::move(token)};
  server_->set_pre_routing_handler([access](const Request& request, Response& response) {
    using enum httplib::Server::HandlerResponse;
    return turn_away(access, request, response) ? Handled : Unhandled;
  });
}

void WebServer::check_address(const std::string& listen) { parse_endpoint(listen); }

WebServer::~WebServer() { server_->stopping.raise(); }

void WebServer::serve(const Monitor& monitor, std::function<bool()> master_is_alive) {
  server_->Get("/metrics", [&monitor](const Request& /*request*/, Response& response) {
    response.set_content(render_metrics(*monitor.latest()), "text/plain; version=0.0.4; charset=utf-8");
  });
  server_->Get("/healthz", [&monitor, alive = std::move(master_is_alive)](const Request& /*request*/,
                                                                          Response& response) {
    if (alive()) {
      answer_probe(response, monitor.making_progress() ? "" : "the monitor is stuck");
    } else {
      answer_probe(response, "the master loop is stuck");
    }
  });
  server_->Get("/readyz", [&monitor](const Request& /*request*/, Response& response) {
    answer_probe(response, why_not_ready(*monitor.latest()));
  });
  server_->Get("/", [](const Request& /*request*/, Response& response) {
    answer(response, 200, "freshet serves /metrics, /healthz and /readyz");
  });
  server_->thread = std::jthread{[&server = *server_] {
    Connections{Descriptor{server.listener()}, std::bind_front(&Server::reply_to, &server)}.serve(
        server.stopping);
  }};
}

}  // namespace freshet
