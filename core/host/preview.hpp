#pragma once

#include "core/decide/decide.hpp"
#include "core/host/handles.hpp"

namespace vnpu {

// Decides, and answers decide()'s questions, without a lock and without changing the host. Throws a refusal.
[[nodiscard]] Decision preview(const HostHandles& host, const Request& request, const Requester& requester,
                               Snapshot& snapshot);

// The same handles for a person who is looking at the host, and should not be kept waiting as a start is.
[[nodiscard]] HostHandles without_waiting(HostHandles host);

}  // namespace vnpu
