#pragma once

#include <vector>

#include "core/grant/host.hpp"
#include "core/request/request.hpp"

namespace vnpu {

// Waits a bounded time for nodes that the driver has not made yet, and refuses if its own never come.
[[nodiscard]] DeviceNodes await_driver_nodes(Host& host, const Request& request);

// The ids that a request names, by number, by die id or as `all`, once each is known to exist and be allowed.
[[nodiscard]] std::vector<int> named_devices(Host& host, const Request& request, const DeviceNodes& nodes);

// The facts of a chip whose node exists.
[[nodiscard]] Chip facts_of(Host& host, int chip);

}  // namespace vnpu
