#pragma once

#include "core/grant/host.hpp"

namespace vnpu {

// Frees the slices that ended containers left, and never fails the start that noticed them. A start that
// has had no need of the driver must not wait for it, so there a detached process does the work.
void reclaim_leftovers(Host& host, bool driver_in_use) noexcept;

}  // namespace vnpu
