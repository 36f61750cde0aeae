#pragma once

#include <set>
#include <string>

#include "core/host/snapshot.hpp"
#include "device-plugin/model/grant.hpp"

// What the plugin tells kubelet, as pure functions of the host and the grants.
namespace vnpu::plugin {

struct Node {
  Snapshot host;
  Grants held;
  Grants known;  // These name the containers whose leases are counted through a grant.
};

struct NodeOffers {
  Offers offers;
  std::set<std::string> notes;
};

struct Answer {
  Grant grant;
  StringMap variables;
};

// Lists every resource that has chips, or that a pod still holds.
[[nodiscard]] NodeOffers offers_of(const Node& node);

// The ids that kubelet should pick. With none, kubelet picks any.
[[nodiscard]] DeviceIds preferred_ids(const Node& node, const std::string& resource,
                                      const PreferenceQuery& query);

// Turns the ids that kubelet has picked into a grant. Throws if the room has gone since the scheduler saw it;
// kubelet then fails the pod, and its controller makes another.
//
// A request that can never be served gets environment variables that make the runtime refuse it. Such a pod
// stays, with the cause in its status, whereas each Failed pod would be replaced by the next.
[[nodiscard]] Answer allocate_ids(const Node& node, const std::string& resource, const DeviceIds& ids);

}  // namespace vnpu::plugin
