#pragma once

#include "core/host/handles.hpp"
#include "core/host/restart_memory.hpp"

namespace vnpu {

// Gives a running container other limits, if decide() admits them, and remembers them for its restarts. Its
// processes see them at their next allocation or launch. A refusal is thrown, and changes nothing.
Lease change_limits(const HostHandles& host, const Lease& lease, LimitChanges changes);

}  // namespace vnpu
