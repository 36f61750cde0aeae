#pragma once

#include <algorithm>
#include <vector>

#include "core/base/text.hpp"
#include "core/driver/device_nodes.hpp"
#include "core/driver/facts.hpp"

// Atlas 200 and 500 boards have no /dev/hisi_hdc, and spread the driver's files over the system.
namespace vnpu {

// Whether only the driver's facts can tell a board from a server that has lost /dev/hisi_hdc.
[[nodiscard]] inline bool may_have_lost_hdc_node(const DeviceNodes& nodes) {
  return !nodes.is_310b() && !nodes.has("hisi_hdc");
}

// Whether this host needs /dev/hisi_hdc and does not have it.
[[nodiscard]] inline bool has_lost_hdc_node(const DeviceNodes& nodes, const std::vector<Chip>& chips) {
  return may_have_lost_hdc_node(nodes) && std::ranges::none_of(chips, [](const Chip& chip) {
           return chip.product.starts_with("Atlas 200") || contains(chip.name, "310B");
         });
}

}  // namespace vnpu
