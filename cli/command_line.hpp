#pragma once

namespace vnpu {

// Parses vnpuctl's arguments and runs the command that they name. Returns the exit code.
[[nodiscard]] int run_command_line(int argc, const char* const* argv);

}  // namespace vnpu
