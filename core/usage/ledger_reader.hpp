#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace vnpu {

// What a container's own ledger says about one chip or slice. The container can write any figure there.
struct DeviceUsage {
  std::uint32_t device = 0;  // Physical or slice id.
  std::uint64_t used_bytes = 0;
  std::uint64_t refusals = 0;  // Requests to the driver; CANN makes up to four for one allocation.

  bool operator==(const DeviceUsage&) const = default;
};

// Reads an open container_layout::ledger_file, without mapping, locking or waiting for it. Open it with
// O_RDONLY | O_NONBLOCK | O_NOFOLLOW; it may not exist until the container first uses an NPU.
//
// Lists the devices that the container has touched, by ascending id, counting living processes only.
// Nothing if the file is not a sound ledger.
[[nodiscard]] std::optional<std::vector<DeviceUsage>> read_ledger(int fd);

// Returns the entry of a chip or slice, or one without use. On older chips, the library of the first release
// filed a slice under the id of its chip.
[[nodiscard]] DeviceUsage usage_of(const std::vector<DeviceUsage>& ledger, std::uint32_t device);

}  // namespace vnpu
