#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "device-plugin/kubelet/allocator.hpp"

namespace vnpu::plugin {

// The gRPC server of one resource, on a socket of its own in kubelet's device plugin directory.
class Endpoint {
 public:
  Endpoint(std::string resource, Allocator& allocator);
  Endpoint(const Endpoint&) = delete;
  Endpoint& operator=(const Endpoint&) = delete;
  ~Endpoint();

  // Sends kubelet the list if it has changed.
  void offer(std::vector<Device> devices);
  // Sends kubelet the same list once more.
  void repeat_offer();

  // Serves and registers, unless kubelet is listening already. Returns whether it has registered just now.
  // A kubelet that starts deletes every plugin's socket, and waits for the plugins to register again.
  bool stay_registered(const std::string& directory);

 private:
  class Server;

  std::string resource_;
  Allocator& allocator_;
  std::vector<Device> devices_;
  std::unique_ptr<Server> server_;
  std::chrono::steady_clock::time_point watch_expected_by_;
};

}  // namespace vnpu::plugin
