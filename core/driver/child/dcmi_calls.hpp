#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/driver/child/dcmi_library.hpp"
#include "core/driver/facts.hpp"

// Driver's operations, as DCMI calls.
namespace vnpu {

[[nodiscard]] std::map<int, int> list_cards(DcmiLibrary& dcmi);
[[nodiscard]] ChipReport query_report(const DcmiLibrary& dcmi, const ChipAddress& at);
[[nodiscard]] Topology query_topology(const DcmiLibrary& dcmi, const std::vector<int>& chips);
[[nodiscard]] ChipSlices query_slices(const DcmiLibrary& dcmi, const ChipAddress& chip);
[[nodiscard]] int create_vdevice(const DcmiLibrary& dcmi, const ChipAddress& chip, int id,
                                 const std::string& template_name);
void destroy_vdevice(const DcmiLibrary& dcmi, const ChipAddress& chip, int id);
void set_device_share(const DcmiLibrary& dcmi, const ChipAddress& chip, bool shared);

}  // namespace vnpu
