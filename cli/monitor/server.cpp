// The only file that includes cpp-httplib, which is slow to compile.
#include "cli/monitor/server.hpp"

#include <httplib.h>

#include <atomic>
#include <mutex>
#include <thread>

#include "cli/monitor/slow_clients.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace vnpu {

ListenAddress parse_listen_address(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  const auto port = colon == std::string::npos ? std::nullopt : parse_unsigned(text.substr(colon + 1));
  if (!port || *port > 65535)
    throw Error("cannot listen on " + quote(text), "it is not ADDRESS:PORT", "write it like 127.0.0.1:9394");
  std::string host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return {host.empty() ? "0.0.0.0" : host, static_cast<int>(*port)};
}

struct MetricsServer::State {
  void answer(httplib::Response& response) {
    const std::lock_guard lock(mutex);
    if (page.empty()) response.status = 503;
    response.set_content(page.empty() ? "The first reading is not in yet.\n" : page,
                         "text/plain; version=0.0.4; charset=utf-8");
  }

  void set_up_http() {
    // The library's default would let a second monitor share the port unnoticed.
    http.set_socket_options([](socket_t socket) {
      const int yes = 1;
      ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    http.set_keep_alive_max_count(1);
    http.set_payload_max_length(1024);
    http.Get("/metrics", [this](const httplib::Request&, httplib::Response& response) { answer(response); });
    http.Get("/",
             [](const httplib::Request&, httplib::Response& response) { response.set_redirect("/metrics"); });
  }

  void listen() {
    // It returns when accept() fails, and a monitor that serves nothing must not look alive.
    http.listen_after_bind();
    if (!stopping) ::_exit(1);
    stopped = true;
  }

  void watch_clients() {
    for (SlowClients clients(address.port); !stopped;
         std::this_thread::sleep_for(std::chrono::milliseconds(500))) {
      stopping ? http.stop() : clients.cut_off();
    }
  }

  httplib::Server http;
  ListenAddress address;
  std::mutex mutex;
  std::string page;
  std::atomic<bool> stopping = false;
  std::atomic<bool> stopped = false;
  std::thread listener;
  std::thread watchdog;
};

MetricsServer::MetricsServer(const ListenAddress& address) : state_(std::make_unique<State>()) {
  State& state = *state_;
  state.address = address;
  state.set_up_http();
  errno = 0;
  if (address.port == 0) state.address.port = state.http.bind_to_any_port(address.host);
  if (address.port == 0 ? state.address.port <= 0 : !state.http.bind_to_port(address.host, address.port)) {
    const char* cause =
        errno == EADDRINUSE ? "another program listens there" : "this host has no such address";
    throw Error(fmt::format("cannot listen on {}:{}", address.host, address.port), cause,
                "choose another with --listen");
  }
  state.listener = std::thread(&State::listen, &state);
  state.watchdog = std::thread(&State::watch_clients, &state);
}

MetricsServer::~MetricsServer() {
  state_->stopping = true;
  state_->listener.join();
  state_->watchdog.join();
}

void MetricsServer::publish(std::string page) {
  const std::lock_guard lock(state_->mutex);
  state_->page = std::move(page);
}

std::string MetricsServer::url() const {
  const auto& [host, port] = state_->address;
  return fmt::format("http://{}:{}/metrics", contains(host, ":") ? "[" + host + "]" : host, port);
}

}  // namespace vnpu
