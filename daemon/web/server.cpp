#include "web/server.h"

#include <fmt/core.h>
#include <httplib.h>

#include <charconv>

#include "contract/spelling.h"
#include "monitor/metrics.h"

namespace freshet {
namespace {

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

void answer_probe(httplib::Response& response, const std::string& problem) {
  response.status = problem.empty() ? 200 : 503;
  response.set_content((problem.empty() ? "ok" : problem) + "\n", "text/plain; charset=utf-8");
}

std::string why_not_ready(const Observation& observation) {
  if (!observation.database_problem.empty()) return observation.database_problem;
  return observation.config ? "" : "no config is active yet";
}

}  // namespace

struct WebServer::Server {
  httplib::Server http;
  std::atomic<bool> ended = false;
  std::thread thread;
};

WebServer::WebServer(const std::string& listen) : server_{std::make_unique<Server>()} {
  httplib::Server& http = server_->http;
  // httplib's default is SO_REUSEPORT, under which two daemons would share a port and each get half the
  // scrapes.
  http.set_socket_options([](int socket) {
    const int yes = 1;
    ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  http.set_tcp_nodelay(true);
  // An idle connection would hold a thread, and httplib polls it a hundred times a second.
  http.set_keep_alive_max_count(1);
  http.set_keep_alive_timeout(2);
  http.set_read_timeout(2s);
  http.set_payload_max_length(4096);

  const auto [host, wanted] = parse_endpoint(listen);
  errno = 0;
  const int port =
      wanted == 0 ? http.bind_to_any_port(host) : (http.bind_to_port(host, wanted) ? wanted : -1);
  if (port < 0) {
    throw std::runtime_error{
        fmt::format("cannot listen on {}: {}; choose another address with --listen", listen,
                    errno == 0 ? "no such host" : std::generic_category().message(errno))};
  }
  url_ = fmt::format("http://{}:{}", listen.substr(0, listen.rfind(':')), port);
}

WebServer::~WebServer() {
  if (!server_->thread.joinable()) return;
  // httplib ignores a stop that comes before its loop has begun.
  while (!server_->http.is_running() && !server_->ended) std::this_thread::yield();
  server_->http.stop();
  server_->thread.join();
}

void WebServer::serve(const Monitor& monitor, std::function<bool()> master_is_alive) {
  using httplib::Request;
  using httplib::Response;
  httplib::Server& http = server_->http;
  http.Get("/metrics", [&monitor](const Request& /*request*/, Response& response) {
    response.set_content(render_metrics(*monitor.latest()), "text/plain; version=0.0.4; charset=utf-8");
  });
  http.Get("/healthz",
           [&monitor, alive = std::move(master_is_alive)](const Request& /*request*/, Response& response) {
             if (alive()) {
               answer_probe(response, monitor.making_progress() ? "" : "the monitor is stuck");
             } else {
               answer_probe(response, "the master loop is stuck");
             }
           });
  http.Get("/readyz", [&monitor](const Request& /*request*/, Response& response) {
    answer_probe(response, why_not_ready(*monitor.latest()));
  });
  server_->thread = std::thread{[this] {
    server_->http.listen_after_bind();
    server_->ended = true;
  }};
}

}  // namespace freshet
