#pragma once

#include <string>
#include <vector>

#include "core/driver/device_nodes.hpp"
#include "core/host/handles.hpp"

// After a boot the driver makes the chips' device nodes one by one. This record tells a chip that is late
// from one that the host never had.
namespace vnpu {

struct SeenChips {
  std::vector<int> chips;  // Ascending.
  // The driver_generation() in which a start has waited for the missing chips in vain.
  std::string waited_in;

  [[nodiscard]] std::vector<int> missing_from(const DeviceNodes& nodes) const;
  [[nodiscard]] bool was_waited_for(const HostHandles& host) const;
};

// Empty if there is no record, or if it cannot be read.
[[nodiscard]] SeenChips read_seen_chips(const HostHandles& host);

// Adds the chips that have a device node. A record that cannot be written only costs a wait, so this never
// fails.
void note_seen_chips(const HostHandles& host, const DeviceNodes& nodes, bool waited_in_vain) noexcept;

// The file of the record. The operator removes it after taking a chip out for good.
[[nodiscard]] std::string seen_chips_file(const HostHandles& host);

// Changes with each boot and each reload of the driver.
[[nodiscard]] std::string driver_generation(const std::string& dev_folder);

}  // namespace vnpu
