#pragma once

#include <chrono>
#include <vector>

#include "core/lease/lease.hpp"
#include "device-plugin/model/grant.hpp"

namespace vnpu::plugin {

// The grants that hold now. kubelet's checkpoint is the only lasting record, so no restart can make the
// plugin and kubelet disagree. This class adds what has happened since kubelet last wrote that file.
class GrantBook {
 public:
  using Time = std::chrono::steady_clock::time_point;

  void read_checkpoint(Grants recorded, const std::vector<Lease>& live_leases, Time now);

  // The plugin has answered kubelet, which is about to record this grant.
  void add(Grant grant, Time now);

  // kubelet has called these ids free, so the pods that held any of them have ended.
  void release(const std::string& resource, const DeviceIds& free_ids, Time now);

  [[nodiscard]] Grants held() const;

  // These also include the grants of ended pods whose containers are still stopping.
  [[nodiscard]] Grants with_known_containers() const;

  // The pods of which kubelet lists no holding. They have ended, unless only an init container has a grant or
  // kubelet is still starting.
  [[nodiscard]] std::set<std::string> unlisted_pods(const std::vector<Holding>& holdings) const;

 private:
  struct Recent {
    Grant grant;
    Time when;
  };

  Grants recorded_;
  std::vector<Recent> known_;  // Each has the time at which it was last seen in the checkpoint.
  std::vector<Recent> added_;
  std::vector<Recent> released_;
};

}  // namespace vnpu::plugin
