#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <vector>

#include "cli/observe/forked_reader.hpp"
#include "core/base/root_dir.hpp"
#include "core/driver/device_nodes.hpp"
#include "core/lease/lease.hpp"
#include "core/usage/ledger_reader.hpp"

// What a running container's own files say. The container can write all of them, and they can hang.
namespace vnpu {

// Tells which of the host's chips and slices a container has device nodes for, under whatever names.
class HostDevices {
 public:
  explicit HostDevices(const DeviceNodes& nodes);

  // Returns the ids in ascending order, which is the order in which CANN counts them.
  [[nodiscard]] std::vector<int> inside(const RootDir& root) const;

 private:
  const DeviceNodes& nodes_;
  std::map<dev_t, int> id_by_number_;
};

struct ContainerFiles {
  std::vector<int> devices;
  std::vector<DeviceUsage> ledger;  // This is empty until the container first uses an NPU.
  bool ledger_damaged = false;
  bool preloads_limiter = true;  // Its /etc/ld.so.preload names each library that its limits need.
};

// Returns an entry for each lease, which is empty if the container's file system does not answer. The first
// process of each container must be in our PID namespace.
[[nodiscard]] std::vector<std::optional<ContainerFiles>> read_container_files(
    const std::vector<const Lease*>& leases, const DeviceNodes& nodes, ForkedReader& reader);

}  // namespace vnpu
