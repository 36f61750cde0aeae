#pragma once

#include "core/host/snapshot.hpp"
#include "core/request/request.hpp"

namespace vnpu {

// The host as it would be once every container has ended, every cordon is lifted and every chip is there and
// healthy. What decide() refuses there, it will always refuse. Slices stay only for a request that names
// some.
[[nodiscard]] Snapshot as_idle_host(Snapshot snapshot, const Request& request);

}  // namespace vnpu
