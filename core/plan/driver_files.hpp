#pragma once

#include <string>
#include <vector>

#include "core/base/trust.hpp"
#include "core/config/config.hpp"
#include "core/driver/device_nodes.hpp"
#include "core/plan/plan.hpp"
#include "core/request/request.hpp"

namespace vnpu {

// The host's part of the driver that an NPU container needs.
struct DriverFiles {
  std::vector<Mount> mounts;  // By destination.
  std::vector<std::string> library_path_front;
  std::vector<std::string> library_path_back;
  std::vector<std::string> warnings;  // Optional files that were left out as unsafe.
};

// Looks at the host only: the defaults, the lists that the request picks by name, and the configuration.
[[nodiscard]] DriverFiles find_driver_files(const Request& request, const Config& config,
                                            const std::string& driver_folder, const DeviceNodes& nodes,
                                            PathChecker& paths);

// The driver's library folders as a container sees them.
[[nodiscard]] std::vector<std::string> driver_library_path(const std::string& driver_folder);

// Adds the mounts that the user's own leave room for.
void plan_mounts(const std::vector<Mount>& mounts, const Container& container, Plan& plan);

// The engines' sockets, which MindCluster's privileged device plugin expects the runtime to mount.
[[nodiscard]] std::vector<Mount> find_engine_sockets();

}  // namespace vnpu
