#pragma once

#include <unistd.h>

#include <string>

#include "core/base/error.hpp"
#include "core/base/install.hpp"

namespace vnpu {

// The path of the hook that ties a lease to its container. Throws if it cannot be run.
[[nodiscard]] inline std::string find_hook_program() {
  std::string hook = program_path("vnpu-hook");
  if (::access(hook.c_str(), X_OK) == 0) return hook;
  const char* state = errno == EACCES ? " is not executable" : " is missing";
  throw Error("cannot attach NPUs", hook + state, "install vnpu-runtime again");
}

}  // namespace vnpu
