#pragma once

#include <chrono>
#include <map>
#include <set>
#include <string>

#include "device-plugin/kubelet/endpoint.hpp"
#include "device-plugin/node_keeper.hpp"

namespace vnpu::plugin {

// Keeps kubelet's view of the resources up to date.
class Plugin {
 public:
  explicit Plugin(NodeKeeper& node) : node_(node) {}

  [[noreturn]] void run();

 private:
  using Notes = std::set<std::string>;

  void send_offers(Offers offers);
  bool register_endpoints(const std::string& directory, Notes& notes);
  void find_ended_pods(Notes& notes);

  NodeKeeper& node_;
  std::map<std::string, Endpoint> endpoints_;
  std::set<std::string> unlisted_pods_;
  std::chrono::steady_clock::time_point next_repeat_;
};

}  // namespace vnpu::plugin
