#pragma once

#include <string>
#include <vector>

#include "core/driver/device_nodes.hpp"
#include "core/plan/plan.hpp"

namespace vnpu {

// The node of a chip or slice. Its numbers are read now: the major changes when the driver reloads.
[[nodiscard]] Node find_device_node(const std::string& dev_folder, int id);

// The nodes that every NPU container needs beside its chips. Which exist tells the product family, so this
// needs no driver call.
[[nodiscard]] std::vector<Node> find_control_nodes(const std::string& dev_folder, const DeviceNodes& present);

// Adds nodes to the plan, around those that the user gave and in the way that the container's namespaces
// allow. `lease_folder` is empty when rootless.
void plan_nodes(std::vector<Node> nodes, const Container& container, const std::string& lease_folder,
                Plan& plan);

}  // namespace vnpu
