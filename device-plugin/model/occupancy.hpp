#pragma once

#include "core/host/snapshot.hpp"
#include "device-plugin/model/grant.hpp"

namespace vnpu::plugin {

inline constexpr std::uint64_t gibibyte = std::uint64_t{1} << 30;

// Whether the lease belongs to the grant's container, and takes no more than the grant gives.
[[nodiscard]] bool covers(const Grant& grant, const Lease& lease);

// The host as the next pod will find it. Each held grant counts in full, whether its container runs or not,
// and so the leases that a known grant covers are left out. The other leases, such as those of Docker's
// containers, stay.
[[nodiscard]] Snapshot occupied_by(Snapshot host, const Grants& held, const Grants& known);

}  // namespace vnpu::plugin
