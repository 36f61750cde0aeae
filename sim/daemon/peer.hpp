// Learns from /proc what the kernel driver would know about a caller.
#pragma once

#include <memory>

#include "sim/machine/machine.hpp"

namespace vnpu::sim {

// The process, in its container, not yet admitted. Null if it is gone or in no PID namespace below ours.
[[nodiscard]] std::shared_ptr<Process> inspect_peer(Machine& machine, int pid, unsigned uid);

}  // namespace vnpu::sim
