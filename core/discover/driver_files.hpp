#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/base/advice.hpp"
#include "core/base/trust.hpp"
#include "core/config/config.hpp"
#include "core/driver/device_nodes.hpp"
#include "core/oci/container.hpp"
#include "core/request/request.hpp"

namespace vnpu {

// A shared library in one of the driver's library directories.
struct DriverLibrary {
  std::string host_path;
  std::string path;  // In the container.
};

// The host's part of the driver that an NPU container needs.
struct DriverFiles {
  std::vector<Mount> mounts;                     // By destination.
  std::vector<std::string> library_directories;  // In the container.
  std::vector<DriverLibrary> libraries;
  std::set<std::string> directories;  // The sources of those mounts that are directories.
  std::vector<Advice> left_out;       // Optional files that others than root could change.
};

// Looks at the host only: the defaults, the lists that the request picks by name, and the configuration.
// A path that the container mounts by itself is not ours to judge.
[[nodiscard]] DriverFiles find_driver_files(const Request& request, const Config& config,
                                            const std::string& driver_folder, const DeviceNodes& nodes,
                                            PathChecker& paths, const Container& container = {});

// The driver's library directories as a container sees them.
[[nodiscard]] std::vector<std::string> driver_library_path(const std::string& driver_folder);

// The driver's directory on this host. Throws if the request needs a driver and there is no sign of one.
[[nodiscard]] std::string require_driver_folder(const Request& request, const Config& config,
                                                const std::string& dev_folder, PathChecker& paths);

// The engines' sockets, which MindCluster's privileged device plugin expects the runtime to mount.
// Returns none unless the request asks for them.
[[nodiscard]] std::vector<Mount> find_engine_sockets(const Request& request);

}  // namespace vnpu
