#pragma once

#include <optional>
#include <string>

#include "core/base/error.hpp"
#include "runtime-shim/command_line.hpp"

namespace vnpu {

struct RealRuntime {
  std::string path;
  std::optional<Error> fault;  // Why it is runc, though the configuration names another.
};

// "runtime" in the configuration, else runc. A broken configuration does not stop this.
[[nodiscard]] RealRuntime find_real_runtime();

// Logs the fault, or throws it if the line is about a container that runc does not know: `delete --force`
// would then report success and leave it running.
void check_runc_can_stand_in(const CommandLine& line, const Error& fault);

// `argv` is our own, ending in null. The runtime takes our place: same pid, descriptors and environment.
[[noreturn]] void become_runtime(const std::string& runtime, char** argv);

// Runs it as a child and returns its exit status.
[[nodiscard]] int run_runtime(const std::string& runtime, char** argv);

}  // namespace vnpu
