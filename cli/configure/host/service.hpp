#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace vnpu::configure {

// How a daemon is started on this host.
struct Service {
  // The words of its systemd unit, followed by those of the running daemon, which therefore win.
  std::vector<std::string> arguments;
  std::map<std::string, std::string> environment;
  std::string program;
  std::string directory = "/";
  std::optional<std::chrono::system_clock::time_point> started;  // Nothing if the daemon is not running.

  // The value, which may be empty, of the last flag with one of these names. The names have no dashes.
  [[nodiscard]] std::optional<std::string> flag(std::initializer_list<std::string_view> names) const;
  // The same for a path, which is made absolute unless it is empty.
  [[nodiscard]] std::optional<std::string> path(std::initializer_list<std::string_view> names) const;
  [[nodiscard]] std::optional<std::string> variable(const std::string& name) const;
};

struct ServiceName {
  std::string unit;
  std::string program;
  uid_t user = 0;
  // Tells the daemon from other processes of the same program, such as the containerd that dockerd starts.
  std::function<bool(const Service&)> is_it = [](const Service&) { return true; };
};

[[nodiscard]] Service read_service(const ServiceName& name);

}  // namespace vnpu::configure
