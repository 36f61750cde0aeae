#pragma once

#include "cli/observe/survey.hpp"

namespace vnpu {

// Gives each process that the driver lists to the container that it runs in, or else to `other_processes`.
void attribute_processes(Survey& survey);

// Sets the driver's count for a container's devices on one chip. The driver counts by chip, so with several
// slices of that chip the bytes are divided as the ledger suggests, and only their sum is held to the limits.
void set_driver_count(const std::vector<DeviceHolding*>& devices, std::uint64_t bytes,
                      const std::vector<int>& pids);

}  // namespace vnpu
