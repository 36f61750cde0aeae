// Learns from /proc what the kernel driver would know about a caller.
#pragma once

#include <memory>

#include "sim/machine/machine.hpp"

namespace vnpu::sim {

// Returns the process with its container, not yet admitted. Returns null if the process is gone, or is in no
// PID namespace below the daemon's.
[[nodiscard]] std::shared_ptr<Process> inspect_peer(Machine& machine, int pid, unsigned uid);

}  // namespace vnpu::sim
