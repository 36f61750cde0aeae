#pragma once

#include <string>

namespace vnpu {

// The path of "runtime" in the configuration, else of runc. A broken configuration does not stop this.
[[nodiscard]] std::string find_real_runtime();

// `argv` is our own, ending in null. The runtime takes our place: same pid, descriptors and environment.
[[noreturn]] void become_runtime(const std::string& runtime, char** argv);

// Runs it as a child and returns its exit status.
[[nodiscard]] int run_runtime(const std::string& runtime, char** argv);

}  // namespace vnpu
