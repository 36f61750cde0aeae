#include "cli/configure/diff.hpp"

#include "cli/configure/host/run_program.hpp"

namespace vnpu::configure {

std::string unified_diff(const std::string& path, const std::optional<std::string>& before,
                         const std::optional<std::string>& after) {
  return run_program({"diff", "-au", "--label", before ? path : "/dev/null", "--label",
                      after ? path : "/dev/null", "-", "/proc/self/fd/3"},
                     {before.value_or(""), after.value_or("")})
      .output;
}

}  // namespace vnpu::configure
