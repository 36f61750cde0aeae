#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/discover/kubelet_checkpoint.hpp"
#include "device-plugin/model/device.hpp"
#include "device-plugin/model/resource.hpp"

namespace vnpu::plugin {

// What kubelet has given one container of one resource. It lasts until the pod ends, whether the container
// runs or not.
struct Grant {
  std::string resource;
  DeviceIds ids;
  std::set<int> chips;
  // kubelet does not tell the plugin whom it asks for, so these two are known only from its checkpoint.
  std::string pod_uid;
  std::string container;

  bool operator==(const Grant&) const = default;
};

using Grants = std::vector<Grant>;

// The environment variables that make the runtime give a container its grant.
[[nodiscard]] StringMap variables_for(const Grant& grant, const Resource& resource);

// The environment variables that make the runtime refuse a container, and show this cause.
[[nodiscard]] StringMap variables_for_refusal(const std::string& cause);

// This plugin's grants among those of all plugins.
[[nodiscard]] Grants grants_in(const std::vector<CheckpointEntry>& checkpoint);

[[nodiscard]] std::set<int> chips_of_devices(const DeviceIds& ids);

[[nodiscard]] DeviceIds held_ids(const Grants& grants, const std::string& resource);

[[nodiscard]] bool holds_any(const Grant& grant, const std::string& resource, const DeviceIds& ids);

}  // namespace vnpu::plugin
