#pragma once

#include <optional>
#include <string>

#include "core/base/error.hpp"

namespace vnpu {

struct RealRuntime {
  std::string path;
  std::optional<Error> fault;  // Why it is runc, though the configuration names another.
};

// "runtime" in the configuration, else runc. A broken configuration does not stop this.
[[nodiscard]] RealRuntime find_real_runtime();

// `argv` is our own, ending in null. The runtime takes our place: same pid, descriptors and environment.
[[noreturn]] void become_runtime(const std::string& runtime, char** argv);

// Runs it as a child and returns its exit status.
[[nodiscard]] int run_runtime(const std::string& runtime, char** argv);

}  // namespace vnpu
