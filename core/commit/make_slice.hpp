#pragma once

#include <optional>
#include <string>

#include "core/host/handles.hpp"
#include "core/host/snapshot.hpp"

namespace vnpu {

// Adds the lease under `lock`, syncs it, and only then asks the driver for the slice that its one device
// names. Returns nothing, with the lease withdrawn and `facts` updated, if the driver has said that it made
// nothing.
[[nodiscard]] std::optional<Lease> make_slice(const HostHandles& host, Lease lease,
                                              const std::string& template_name, UniqueFd lock,
                                              ChipFacts& facts);

}  // namespace vnpu
