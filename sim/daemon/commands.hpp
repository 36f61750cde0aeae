// The commands of vnpu-sim that act on a running simulator. They run in the daemon.
#pragma once

#include <string>

#include "sim/daemon/server.hpp"
#include "sim/install/nodes.hpp"
#include "sim/machine/machine.hpp"
#include "sim/options/command_line.hpp"

namespace vnpu::sim {

// Returns what to print.
[[nodiscard]] std::string run_command(Machine& machine, Server& server, const Nodes& nodes,
                                      const Command& command);

}  // namespace vnpu::sim
