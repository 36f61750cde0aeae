#pragma once

#include <string>
#include <variant>
#include <vector>

#include "core/driver/device_nodes.hpp"
#include "core/lease/lease.hpp"

namespace vnpu {

// A character device of the driver, and the path at which a container expects it.
struct HostNode {
  std::string host_path;
  std::string path;
  unsigned major = 0;
  unsigned minor = 0;
};

// The device node of a slice that has been decided on and not made, as in `vnpuctl explain`.
struct FutureNode {
  std::string host_path;
  std::string path;

  bool operator==(const FutureNode&) const = default;
};

struct DeviceWithNode {
  GrantedDevice granted;
  std::variant<HostNode, FutureNode> node;
};

// The node of a chip or slice. Its numbers are read now: the major changes when the driver reloads.
[[nodiscard]] HostNode find_device_node(const std::string& dev_folder, int id);
[[nodiscard]] std::vector<DeviceWithNode> find_device_nodes(const std::string& dev_folder,
                                                            const std::vector<GrantedDevice>& devices);
[[nodiscard]] DeviceWithNode with_future_node(const GrantedDevice& slice);

// The nodes that every NPU container needs beside its chips. Which exist tells the product family, so this
// needs no driver call.
[[nodiscard]] std::vector<HostNode> find_control_nodes(const std::string& dev_folder,
                                                       const DeviceNodes& present);

}  // namespace vnpu
