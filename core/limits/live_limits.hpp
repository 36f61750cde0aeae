// This is the host's side of a container's live limits page (abi/live_limits_format.hpp).
// A "container directory" is the directory that holds the files generated for one lease.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "abi/live_limits_format.hpp"

namespace vnpu {

using limiter::DeviceLimit;

// Returns the first contents of the page, for the plan's generated file.
[[nodiscard]] std::string encode_live_limits(const std::vector<DeviceLimit>& limits);

// A container has no page if it has no limit, or if it was started by a release without live limits.
[[nodiscard]] bool has_live_limits(const std::string& container_directory);

// Returns the limits that are in force, or nothing if the container has no page.
[[nodiscard]] std::optional<std::vector<DeviceLimit>> read_live_limits(
    const std::string& container_directory);

// Replaces all limits in one step. Running processes see them at their next allocation or launch. The limits
// must name the same devices in the same order as at the start.
//
// The caller must keep other writers out, for example by holding the lock of the lease store. The page itself
// is never locked, since the container could hold such a lock for ever.
void update_live_limits(const std::string& container_directory, const std::vector<DeviceLimit>& limits);

}  // namespace vnpu
