// The files of a driver installation, at their real paths.
#pragma once

#include "sim/options/setup.hpp"

namespace vnpu::sim {

// Refuses a host that has an Ascend driver, or another driver behind the simulator's major number.
void require_no_real_driver(const Setup& setup);

void install_driver_files(const Setup& setup);

// Lets the host's programs find the driver's libraries, or forget them.
void refresh_loader_cache();

}  // namespace vnpu::sim
