#pragma once

#include <vector>

#include "core/grant/grant.hpp"

namespace vnpu {

// Grants chips, whole or limited, or slices that exist already. `ids` is empty for `auto`.
[[nodiscard]] Grant grant_existing(Host& host, const Request& request, Lease lease,
                                   const std::vector<int>& ids, const DeviceNodes& nodes);

}  // namespace vnpu
