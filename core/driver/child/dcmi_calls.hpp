#pragma once

#include <string>

#include "core/driver/child/dcmi_library.hpp"
#include "core/driver/facts.hpp"

// Driver's operations, as DCMI calls.
namespace vnpu {

[[nodiscard]] Inventory query_inventory(const DcmiLibrary& dcmi);
[[nodiscard]] Topology query_topology(const DcmiLibrary& dcmi);
[[nodiscard]] ChipSlices query_slices(const DcmiLibrary& dcmi, const ChipAddress& chip);
void create_vdevice(const DcmiLibrary& dcmi, const ChipAddress& chip, int id,
                    const std::string& template_name);
void destroy_vdevice(const DcmiLibrary& dcmi, const ChipAddress& chip, int id);
void set_device_share(const DcmiLibrary& dcmi, const ChipAddress& chip, bool shared);

}  // namespace vnpu
