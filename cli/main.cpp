#include <cstdio>
#include <exception>

#include "cli/command_line.hpp"
#include "cli/exit_code.hpp"
#include "core/base/error.hpp"

int main(int argc, char** argv) {
  try {
    const int code = vnpu::run_command_line(argc, argv);
    if (std::fflush(stdout) != 0) throw vnpu::os_error("write", "the output");
    return code;
  } catch (const std::exception& error) {
    std::fflush(stdout);
    std::fprintf(stderr, "vnpuctl: %s\n", vnpu::error_line(error).c_str());
    return vnpu::exit_failed;
  }
}
