#pragma once

#include <string>

#include "sim/daemon/server.hpp"
#include "sim/machine/machine.hpp"

namespace vnpu::sim {

[[nodiscard]] std::string status_json(Machine& machine, const Server& server);
[[nodiscard]] std::string status_text(Machine& machine);

}  // namespace vnpu::sim
