#include "web/server.h"

#include <fmt/core.h>
#include <httplib.h>
#include <sys/socket.h>

#include <algorithm>
#include <charconv>
#include <latch>
#include <map>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <thread>
#include <utility>

#include "monitor/metrics.h"
#include "os/descriptor.h"
#include "os/memory.h"
#include "os/process_tree.h"
#include "text/messages.h"
#include "web/access.h"
#include "web/api.h"
#include "web/connection_threads.h"
#include "web/page.h"
#include "web/page_token.h"
#include "web/request_queue.h"

namespace freshet {
namespace {

using httplib::Request;
using httplib::Response;

constexpr int max_threads = 256;
constexpr Duration slow_route_timeout = 30s;

struct ListenAddress {
  std::string host;
  std::uint16_t port = 0;
};

ListenAddress parse_listen_address(const std::string& listen) {
  const auto colon = listen.rfind(':');
  ListenAddress address{listen.substr(0, colon)};
  const char* last = listen.data() + listen.size();
  const auto [end, error] = std::from_chars(listen.data() + (colon + 1), last, address.port);
  if (colon == std::string::npos || address.host.empty() || error != std::errc{} || end != last) {
    throw std::invalid_argument{
        fmt::format("--listen is {}; write host:port, such as 127.0.0.1:9477", quote(listen))};
  }
  if (address.host.starts_with('[') && address.host.ends_with(']'))
    address.host = address.host.substr(1, address.host.size() - 2);
  return address;
}

void reply_with_text(Response& response, int status, const std::string& line) {
  response.status = status;
  response.set_content(line + "\n", "text/plain; charset=utf-8");
}

void reply_to_probe(Response& response, const std::string& problem) {
  reply_with_text(response, problem.empty() ? 200 : 503, problem.empty() ? "ok" : problem);
}

std::string why_not_ready(const MonitorObservation& observation) {
  if (!observation.database_problem.empty()) return observation.database_problem;
  return observation.config ? "" : "no config is active yet";
}

// Range requests can make a reply a thousand times larger, and httplib's Brotli takes most of a second for
// /metrics. httplib has no setting for either, so this edits the request, which is not const inside httplib.
void disable_ranges_and_brotli(const Request& original) {
  auto& request = const_cast<Request&>(original);
  request.ranges.clear();
  const bool accepts_gzip = request.get_header_value("Accept-Encoding").find("gzip") != std::string::npos;
  request.headers.erase("Accept-Encoding");
  if (accepts_gzip) request.set_header("Accept-Encoding", "gzip");
}

// It does not offer Basic, because a browser would then send the token with a form of any other site.
void refuse_trigger_if_not_allowed(const AccessControl& access, const Request& request, Response& response) {
  if (!access.has_trigger()) {
    reply_with_text(response, 404, "triggers over HTTP are off; start the daemon with --trigger-token-file");
  } else if (!access.allows(request.path, request.get_header_value("Authorization"))) {
    response.set_header("WWW-Authenticate", "Bearer");
    reply_with_text(response, 401,
                    "this route needs the token of --trigger-token-file, as Authorization: Bearer TOKEN");
  } else if (request.method != "POST") {
    response.set_header("Allow", "POST");
    reply_with_text(response, 405, "use POST to trigger a load");
  }
}

// Returns true if the request is refused. `response` then says why.
bool refuse_if_not_allowed(const AccessControl& access, const Request& request, Response& response) {
  if (const std::string host = request.get_header_value("Host"); !access.accepts_host(request.path, host)) {
    reply_with_text(response, 403,
                    fmt::format("this server listens on loopback and does not accept the host name {}; if a "
                                "proxy uses that name, add it to --allow-hosts",
                                quote(host)));
  } else if (is_trigger_route(request.path)) {
    refuse_trigger_if_not_allowed(access, request, response);
  } else if (!access.allows(request.path, request.get_header_value("Authorization"))) {
    response.set_header("WWW-Authenticate", "Bearer");
    response.set_header("WWW-Authenticate", R"(Basic realm="freshet", charset="UTF-8")");
    reply_with_text(
        response, 401,
        "this route needs a token; on the server's host, `freshet page` prints a link with the token, and "
        "`freshet page --header` prints the header Authorization: Bearer TOKEN");
  } else if (request.method != "GET" && request.method != "HEAD") {
    response.set_header("Allow", "GET, HEAD");
    reply_with_text(response, 405, "this server is read-only; use GET or HEAD");
  }
  return !response.body.empty();
}

// Names and logs may hold HTML. With these headers a browser runs only the page's own scripts, and those
// cannot turn a string into HTML.
httplib::Headers security_headers() {
  return {{"Content-Security-Policy",
           "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
           "base-uri 'none'; "
           "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"},
          {"X-Content-Type-Options", "nosniff"},
          {"Referrer-Policy", "no-referrer"},
          {"Cache-Control", "no-store"}};
}

void reply_with_page_file(const Request& request, Response& response) {
  static const std::map<std::string, const char*> types{{".html", "text/html; charset=utf-8"},
                                                        {".css", "text/css; charset=utf-8"},
                                                        {".js", "text/javascript; charset=utf-8"},
                                                        {".svg", "image/svg+xml"}};
  const std::string name =
      request.path == "/" ? "index.html" : request.path.substr(std::min<std::size_t>(request.path.size(), 1));
  const auto type = types.find(fs::path{name}.extension());
  const auto text = page_file(name);
  if (!text || type == types.end())
    return reply_with_text(
        response, 404, "there is no such page; freshet serves /, /api/v1, /metrics, /healthz and /readyz");
  response.set_content(text->data(), text->size(), type->second);
}

// Returns the socket's address. It is in the abstract namespace, so it needs no folder and leaves no file.
std::string bind_to_unix_socket(httplib::Server& http) {
  std::string address = '\0' + fmt::format("freshet-http-{}", new_random_token());
  int listening_socket = -1;
  http.set_address_family(AF_UNIX);
  http.set_socket_options([&listening_socket](int socket) { listening_socket = socket; });
  if (!http.bind_to_port(address, 80)) throw_errno("cannot create the web server's Unix socket");
  http.set_socket_options(nullptr);
  ::listen(listening_socket, SOMAXCONN);  // httplib's backlog is only five connections.
  return address;
}

// Passes each connection that httplib accepts to a function.
class ForwardingTaskQueue final : public httplib::TaskQueue {
 public:
  using Task = std::function<void()>;
  // void in older versions of httplib, and bool in newer ones.
  using EnqueueResult = decltype(std::declval<httplib::TaskQueue&>().enqueue(Task{}));

  explicit ForwardingTaskQueue(std::function<void(Task)> start_task) : start_task_{std::move(start_task)} {}

  EnqueueResult enqueue(Task task) override {
    start_task_(std::move(task));
    return static_cast<EnqueueResult>(true);
  }
  void shutdown() override {}

 private:
  std::function<void(Task)> start_task_;
};

}  // namespace

// The threads of connections share this, because the thread of a slow request may outlive the WebServer.
struct WebServer::State {
  struct DaemonStatus {
    std::shared_ptr<const MonitorObservation> observation;
    std::string health_problem;  // Empty if the daemon is healthy.
  };

  void handle(const Request& request, Response& response);
  ApiReply call_api(const Request& request, const std::shared_ptr<const MonitorObservation>& observation);
  void reply_with_metrics(Response& response, const std::shared_ptr<const MonitorObservation>& observation);
  std::optional<DaemonStatus> current_status();

  httplib::Server http;
  std::optional<AccessControl> access;
  fs::path state_dir;

  std::mutex metrics_mutex;  // Anybody may ask for /metrics, so rendering it is limited to one core.
  std::mutex status_mutex;
  std::function<DaemonStatus()> read_status;  // Empty after the WebServer is destroyed.

  SlowRouteCaches slow_route_state;
  std::optional<RequestQueue> slow_requests;
  ConnectionThreads connection_threads{max_threads};
  std::latch accept_loop_started{1};
};

std::optional<WebServer::State::DaemonStatus> WebServer::State::current_status() {
  const std::scoped_lock lock{status_mutex};
  return read_status ? std::optional{read_status()} : std::nullopt;
}

ApiReply WebServer::State::call_api(const Request& request,
                                    const std::shared_ptr<const MonitorObservation>& observation) {
  const ApiCall call{request.path, request.params, request.get_header_value("Idempotency-Key")};
  if (!is_slow_route(request.path)) return handle_api_request(call, *observation, slow_route_state);
  const auto handler = [this, call] {
    // The request may have waited in the queue, so take a new observation.
    const std::optional<DaemonStatus> status = current_status();
    if (!status) return api_error(503, "the server is stopping");
    return handle_api_request(call, *status->observation, slow_route_state);
  };
  if (auto reply = slow_requests->run(handler, slow_route_timeout)) return std::move(*reply);
  return api_error(503, "the request has waited too long for the database or for other requests");
}

void WebServer::State::reply_with_metrics(Response& response,
                                          const std::shared_ptr<const MonitorObservation>& observation) {
  const auto send = [this, observation](std::size_t /*offset*/, httplib::DataSink& sink) {
    // The limiter takes each part at once, so a slow client cannot keep the lock.
    const std::scoped_lock lock{metrics_mutex};
    render_metrics(*observation, [&sink](std::string_view text) { sink.write(text.data(), text.size()); });
    sink.done();
    return true;
  };
  response.set_chunked_content_provider("text/plain; version=0.0.4; charset=utf-8", send);
}

void WebServer::State::handle(const Request& request, Response& response) {
  disable_ranges_and_brotli(request);
  if (refuse_if_not_allowed(*access, request, response)) return;
  const std::optional<DaemonStatus> status = current_status();
  if (!status) {
    reply_with_text(response, 503, "the server is stopping");
  } else if (request.path == "/metrics") {
    reply_with_metrics(response, status->observation);
  } else if (request.path == "/healthz") {
    reply_to_probe(response, status->health_problem);
  } else if (request.path == "/readyz") {
    reply_to_probe(response, why_not_ready(*status->observation));
  } else if (request.path.starts_with("/api/")) {
    const ApiReply reply = call_api(request, status->observation);
    response.status = reply.status;
    if (reply.status == 429) response.set_header("Retry-After", "60");
    response.set_content(reply.body, reply.content_type);
  } else {
    reply_with_page_file(request, response);
  }
}

WebServer::WebServer(const std::string& listen, std::string token, std::vector<std::string> hosts,
                     std::string trigger_token)
    : state_{std::make_shared<State>()} {
  const auto [host, port] = parse_listen_address(listen);
  try {
    limiter_.emplace(host, port);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error{
        fmt::format("cannot listen on {}: {}; choose another address with --listen (FRESHET_LISTEN)", listen,
                    error.what())};
  }
  url_ = fmt::format("http://{}:{}", listen.substr(0, listen.rfind(':')), limiter_->port());

  hosts.push_back(host);
  const auto current_token = [given = std::move(token), &state_dir = state_->state_dir] {
    return given.empty() ? read_page_token(state_dir) : given;
  };
  state_->access.emplace(is_socket_on_loopback(limiter_->listening_socket()), current_token, std::move(hosts),
                         std::move(trigger_token));
}

void WebServer::check_address(const std::string& listen) { parse_listen_address(listen); }

WebServer::~WebServer() {
  if (!accept_thread_.joinable()) return;
  limiter_.reset();
  state_->http.stop();
  state_->connection_threads.stop(200ms);
  accept_thread_.join();
  state_->slow_requests->stop();
  state_->slow_route_state.connection.reset();
  const std::scoped_lock lock{state_->status_mutex};
  state_->read_status = nullptr;
}

void WebServer::serve(const Monitor& monitor, const DatabaseAddress& database,
                      std::function<bool()> master_is_alive) {
  State& state = *state_;
  state.slow_route_state.address = database;
  state.state_dir = database.state_dir;
  state.read_status = [&monitor, master_is_alive = std::move(master_is_alive)]() -> State::DaemonStatus {
    if (!master_is_alive()) return {monitor.latest(), "the master loop is stuck"};
    return {monitor.latest(), monitor.making_progress() ? "" : "the monitor is stuck"};
  };
  state.slow_requests.emplace([&state] {
    state.slow_route_state.connection.reset();
    state.slow_route_state.cached_forecast.reset();
    release_free_memory();
  });
  // This handler runs before httplib reads a request's body, so no body is ever read.
  state.http.set_pre_routing_handler([&state](const Request& request, Response& response) {
    state.handle(request, response);
    return httplib::Server::HandlerResponse::Handled;
  });
  state.http.new_task_queue = [this] {
    state_->accept_loop_started.count_down();
    return new ForwardingTaskQueue{[this](std::function<void()> serve_connection) {
      state_->connection_threads.start(
          [keep_alive = state_, serve = std::move(serve_connection)] { serve(); });
    }};
  };
  state.http.set_default_headers(security_headers());
  state.http.set_keep_alive_max_count(1);  // The limiter reads a reply until the connection closes.
  limiter_.value().start(bind_to_unix_socket(state.http));
  accept_thread_ = std::thread{[&state] { state.http.listen_after_bind(); }};
  state.accept_loop_started.wait();  // Until then, httplib would ignore stop().
}

}  // namespace freshet
