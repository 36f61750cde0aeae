// This is the only file that includes Boost.Beast, which is slow to compile.
#include "cli/monitor/server.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <list>
#include <mutex>
#include <thread>
#include <utility>

// Asio 1.74 uses <utility> without including it, so Boost's headers come after the standard ones.
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/span_body.hpp>
#include <boost/beast/http/write.hpp>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace vnpu {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::system::error_code;
using Tcp = asio::ip::tcp;

constexpr std::uint32_t largest_request_bytes = 16 << 10;
constexpr int send_buffer_bytes = 128 << 10;
constexpr std::chrono::seconds time_to_ask{4};
constexpr std::chrono::seconds time_to_receive{30};
constexpr std::chrono::milliseconds pause_after_failed_accept{50};
constexpr rlim_t most_connections_in_queue = 256;

struct Connection {
  explicit Connection(Tcp::socket accepted) : socket(std::move(accepted)), deadline(socket.get_executor()) {
    request.header_limit(largest_request_bytes);
    // Otherwise the kernel would keep a whole page for each client that does not read.
    error_code ignored;
    socket.set_option(Tcp::socket::send_buffer_size(send_buffer_bytes), ignored);
  }

  // Closing ends the pending read or write, and so releases the last owner of this object.
  void close() {
    error_code ignored;
    socket.close(ignored);
  }

  Tcp::socket socket;
  asio::steady_timer deadline;
  boost::beast::flat_buffer buffer{largest_request_bytes};
  http::request_parser<http::empty_body> request;
  std::shared_ptr<const std::string> page;  // The response's body points into it.
  http::response<http::span_body<const char>> response;
};

// The connections that are in one phase. Each has a deadline, and a full queue closes its oldest. A good
// client passes through in milliseconds, so the oldest is a stalled one.
class ConnectionQueue {
 public:
  explicit ConnectionQueue(std::chrono::seconds time_allowed) : time_allowed_(time_allowed) {
    // Two queues take at most half of the descriptors, which leaves the rest for the readings.
    rlimit descriptors{};
    ::getrlimit(RLIMIT_NOFILE, &descriptors);
    capacity_ = std::clamp<rlim_t>(descriptors.rlim_cur / 4, 1, most_connections_in_queue);
  }

  void add(const std::shared_ptr<Connection>& connection) {
    if (connections_.size() == capacity_) {
      connections_.front()->close();
      connections_.pop_front();
    }
    connections_.push_back(connection);
    connection->deadline.expires_after(time_allowed_);
    connection->deadline.async_wait([weak = std::weak_ptr(connection)](error_code cancelled) {
      const auto late = weak.lock();
      if (late && !cancelled) late->close();
    });
  }

  void remove(const std::shared_ptr<Connection>& connection) { connections_.remove(connection); }

 private:
  std::chrono::seconds time_allowed_;
  std::size_t capacity_ = 0;
  std::list<std::shared_ptr<Connection>> connections_;
};

void set_answer(Connection& connection, http::status status, std::string_view body) {
  connection.response.result(status);
  connection.response.set(http::field::content_type, "text/plain; version=0.0.4; charset=utf-8");
  connection.response.keep_alive(false);
  connection.response.content_length(body.size());
  if (connection.request.get().method() != http::verb::head)
    connection.response.body() = {body.data(), body.size()};
}

void choose_answer(Connection& connection, error_code read_error) {
  const auto& request = connection.request.get();
  const auto path = request.target().substr(0, request.target().find('?'));
  if (read_error == http::error::header_limit || read_error == http::error::buffer_overflow) {
    set_answer(connection, http::status::request_header_fields_too_large, "The request is too large.\n");
  } else if (read_error) {
    set_answer(connection, http::status::bad_request, "Send an HTTP request without a body.\n");
  } else if (request.method() != http::verb::get && request.method() != http::verb::head) {
    connection.response.set(http::field::allow, "GET, HEAD");
    set_answer(connection, http::status::method_not_allowed, "Use GET.\n");
  } else if (path == "/") {
    connection.response.set(http::field::location, "/metrics");
    set_answer(connection, http::status::found, "");
  } else if (path != "/metrics") {
    set_answer(connection, http::status::not_found, "The metrics are at /metrics.\n");
  } else if (!connection.page) {
    set_answer(connection, http::status::service_unavailable, "The first reading is not in yet.\n");
  } else {
    set_answer(connection, http::status::ok, *connection.page);
  }
}

}  // namespace

ListenAddress parse_listen_address(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  const auto port = colon == std::string::npos ? std::nullopt : parse_unsigned(text.substr(colon + 1));
  if (!port || *port > 65535) {
    throw Error("cannot listen on " + quote(text), "it is not ADDRESS:PORT", "write it like 127.0.0.1:9394",
                RefusalKind::bad_request);
  }
  std::string host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return {host.empty() ? "0.0.0.0" : host, static_cast<int>(*port)};
}

// Apart from the page, only the server's one thread touches this once it runs.
struct MetricsServer::State {
  void listen() {
    // A name such as "localhost" can also resolve to an address that this host lacks.
    error_code error;
    const auto candidates = Tcp::resolver(events).resolve(address.host, std::to_string(address.port),
                                                          Tcp::resolver::passive, error);
    for (const auto& candidate : candidates) {
      acceptor.close(error);
      acceptor.open(candidate.endpoint().protocol(), error);
      if (!error) acceptor.set_option(Tcp::acceptor::reuse_address(true), error);
      if (!error) acceptor.bind(candidate.endpoint(), error);
      if (!error) acceptor.listen(Tcp::acceptor::max_listen_connections, error);
      if (!error || error == asio::error::address_in_use) break;
    }
    if (error) {
      const bool in_use = error == asio::error::address_in_use;
      throw Error(fmt::format("cannot listen on {}:{}", address.host, address.port),
                  in_use ? "another program listens there" : "this host has no such address",
                  "choose another with --listen");
    }
    address.port = acceptor.local_endpoint().port();
  }

  void accept_next() {
    acceptor.async_accept([this](error_code error, Tcp::socket socket) {
      if (error) {
        // A lack of descriptors or memory passes, and accepting again at once would only spin.
        accept_pause.expires_after(pause_after_failed_accept);
        accept_pause.async_wait([this](error_code) { accept_next(); });
        return;
      }
      accept_next();
      read_request(std::make_shared<Connection>(std::move(socket)));
    });
  }

  void read_request(const std::shared_ptr<Connection>& connection) {
    asking.add(connection);
    http::async_read(connection->socket, connection->buffer, connection->request,
                     [this, connection](error_code error, std::size_t) {
                       asking.remove(connection);
                       if (connection->socket.is_open() && error != http::error::end_of_stream)
                         answer(connection, error);
                     });
  }

  void answer(const std::shared_ptr<Connection>& connection, error_code read_error) {
    {
      const std::lock_guard lock(page_mutex);
      connection->page = page;
    }
    choose_answer(*connection, read_error);
    receiving.add(connection);
    http::async_write(connection->socket, connection->response,
                      [this, connection](error_code, std::size_t) { receiving.remove(connection); });
  }

  asio::io_context events{1};
  Tcp::acceptor acceptor{events};
  asio::steady_timer accept_pause{events};
  ConnectionQueue asking{time_to_ask};
  ConnectionQueue receiving{time_to_receive};
  ListenAddress address;
  std::mutex page_mutex;
  std::shared_ptr<const std::string> page;
  std::thread thread;
};

MetricsServer::MetricsServer(const ListenAddress& address) : state_(std::make_unique<State>()) {
  state_->address = address;
  state_->listen();
  state_->accept_next();
  state_->thread = std::thread([this] { state_->events.run(); });
}

MetricsServer::~MetricsServer() {
  state_->events.stop();
  state_->thread.join();
}

void MetricsServer::publish(std::string page) {
  auto shared = std::make_shared<const std::string>(std::move(page));
  const std::lock_guard lock(state_->page_mutex);
  state_->page.swap(shared);
}

int MetricsServer::port() const { return state_->address.port; }

std::string MetricsServer::url() const {
  const std::string& host = state_->address.host;
  return fmt::format("http://{}:{}/metrics", contains(host, ":") ? "[" + host + "]" : host, port());
}

}  // namespace vnpu
