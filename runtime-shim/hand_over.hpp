#pragma once

#include <string>

#include "core/runtime/real_runtime.hpp"
#include "runtime-shim/command_line.hpp"

namespace vnpu {

// Logs the runtime's fault, if it has one. Throws it if the line is about a container that this runtime does
// not know, since `delete --force` would then report success and leave the container running.
void check_runtime_can_stand_in(const CommandLine& line, const RealRuntime& runtime);

// `argv` is our own, ending in null. The runtime takes our place: same pid, descriptors and environment.
[[noreturn]] void become_runtime(const std::string& runtime, char** argv);

// Runs it as a child and returns its exit status.
[[nodiscard]] int run_runtime(const std::string& runtime, char** argv);

}  // namespace vnpu
