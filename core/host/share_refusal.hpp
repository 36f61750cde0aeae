#pragma once

#include <optional>

#include "core/driver/driver_error.hpp"
#include "core/host/handles.hpp"

// The driver cannot be asked whether it would switch share mode. A start that has tried therefore notes a
// refusal that concerns the whole host, as in a virtual machine, for `explain` and `doctor`. Starts never
// read the note, and it is void after a reboot or a reload of the driver.
namespace vnpu {

// This ignores a failure that may pass, or that concerns one busy chip.
void note_share_refusal(const HostHandles& host, const DriverError& error) noexcept;
void forget_share_refusal(const HostHandles& host);

[[nodiscard]] std::optional<Refusal> noted_share_refusal(const HostHandles& host);

}  // namespace vnpu
