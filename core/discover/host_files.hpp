#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/discover/driver_files.hpp"
#include "core/discover/image.hpp"
#include "core/discover/limiter_inputs.hpp"
#include "core/discover/nodes.hpp"

namespace vnpu {

// Everything that a plan needs from the host and the image, and that does not depend on the chips granted.
struct HostFiles {
  DriverFiles driver;
  std::vector<HostNode> control_nodes;
  std::vector<int> chips;  // All chips of the host.
  std::vector<Mount> engine_sockets;
  std::optional<ImageFacts> image;
  std::optional<LimiterInputs> limiter;  // Read only for a request that needs the limiter.
};

// Where the driver is on this host.
struct DriverLocation {
  std::string folder;  // From require_driver_folder.
  std::string dev_folder;
  DeviceNodes nodes;
};

// Reserves nothing, so a start calls it first and is refused before it has anything to give back.
[[nodiscard]] HostFiles find_host_files(const Container& container, const Request& request,
                                        const Config& config, const DriverLocation& driver,
                                        PathChecker& paths);

// The directory that holds the files made for one lease, and the restrictions of its file system.
struct LeaseDirectory {
  std::string path;
  bool nodev = false;
  bool noexec = false;
};

// The directory need not exist yet.
[[nodiscard]] LeaseDirectory find_lease_directory(const std::string& path);

}  // namespace vnpu
