#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace vnpu::plugin {

// One unit of a resource, as kubelet counts it: a chip, room for a slice, or a GiB of memory.
struct Device {
  std::string id;
  bool healthy =
      false;  // kubelet counts only healthy devices as allocatable, whether a pod holds them or not.
  int numa_node = -1;

  bool operator==(const Device&) const = default;
};

using DeviceIds = std::set<std::string>;

// The devices of each resource, by the resource's name.
using Offers = std::map<std::string, std::vector<Device>>;

// What kubelet says when it asks which devices a container should get.
struct PreferenceQuery {
  DeviceIds available;
  DeviceIds required;  // These come from an init container of the same pod, and are also in `available`.
  std::size_t count = 0;
};

// What kubelet's PodResources API says that a container holds of one resource.
struct Holding {
  std::string pod;  // NAMESPACE/NAME.
  std::string container;
  std::string resource;
  DeviceIds ids;

  bool operator==(const Holding&) const = default;
};

}  // namespace vnpu::plugin
