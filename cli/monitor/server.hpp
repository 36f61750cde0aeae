#pragma once

#include <memory>
#include <string>

namespace vnpu {

struct ListenAddress {
  std::string host;
  int port = 0;
};

// "127.0.0.1:9394", "[::1]:9394", or ":9394" for every address.
[[nodiscard]] ListenAddress parse_listen_address(const std::string& text);

// Serves the latest page from an event loop on a thread of its own, so that no request waits for the driver
// or for another client.
class MetricsServer {
 public:
  explicit MetricsServer(const ListenAddress& address);
  MetricsServer(const MetricsServer&) = delete;
  MetricsServer& operator=(const MetricsServer&) = delete;
  ~MetricsServer();

  void publish(std::string page);
  // Both give the port that the server got, if it asked for port 0.
  [[nodiscard]] int port() const;
  [[nodiscard]] std::string url() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace vnpu
