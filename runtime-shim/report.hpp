#pragma once

#include <exception>

#include "runtime-shim/command_line.hpp"

namespace vnpu {

// Puts the error's one line everywhere that an engine looks: Docker and containerd read the --log file,
// Podman reads stderr.
void report_failure(const CommandLine& line, const std::exception& error) noexcept;

}  // namespace vnpu
