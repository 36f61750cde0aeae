#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/lease/lease.hpp"
#include "device-plugin/model/device.hpp"

namespace vnpu::plugin {

// Finds the containers that have a grant and have not started through our runtime. Under another runtime such
// a container runs without an NPU, and nothing else would say why.
class UnusedGrants {
 public:
  using Time = std::chrono::steady_clock::time_point;

  // Returns a line for each container that has waited long, once.
  [[nodiscard]] std::vector<std::string> update(const std::vector<Holding>& holdings,
                                                const std::vector<Lease>& leases, Time now);

 private:
  // Since when each container has waited, or nothing if it has started or has been reported.
  std::map<std::string, std::optional<Time>> waiting_since_;
};

}  // namespace vnpu::plugin
