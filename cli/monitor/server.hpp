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

// Serves the latest page from threads of its own, so that no request ever waits for the driver.
class MetricsServer {
 public:
  explicit MetricsServer(const ListenAddress& address);
  MetricsServer(const MetricsServer&) = delete;
  MetricsServer& operator=(const MetricsServer&) = delete;
  ~MetricsServer();

  void publish(std::string page);
  // With the port that it got, if it asked for port 0.
  [[nodiscard]] std::string url() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace vnpu
