#pragma once

#include "cli/configure/host/service.hpp"

// A running daemon's flags are in /proc. Those of a stopped one, or of an image that is being built, are only
// in its unit's files: `systemctl show` needs a running systemd, and neither expands variables nor keeps
// quotes.
namespace vnpu::configure {

// The command, environment and working directory in the text of a unit, followed by its drop-ins.
[[nodiscard]] Service parse_unit(const std::string& text);

// The same for a system service by name. It has no arguments if there is no such service.
[[nodiscard]] Service read_unit_file(const std::string& unit);

}  // namespace vnpu::configure
