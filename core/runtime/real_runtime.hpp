#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/base/error.hpp"

namespace vnpu {

// The OCI runtime to which the shim hands over.
struct RealRuntime {
  std::string path;
  bool is_fallback = false;  // The configuration did not choose it.
  // Why this may not be the runtime that the configuration names.
  std::optional<Error> fault;
  // The configuration's choice, if it differs from the one that was last remembered.
  std::optional<std::string> new_choice;
};

// Finds "runtime" of the configuration, else runc, else crun, and throws if there is none. `search_path` is
// the PATH that the shim inherits from its engine, and `shim` is the shim's own file, which may be installed
// under the name runc. While the configuration is broken or untrusted, the remembered choice applies: a
// container that crun started must be stopped by crun.
[[nodiscard]] RealRuntime find_real_runtime(std::string_view search_path, const char* shim);

// Keeps a new choice under /run. A host on which that fails merely has none to fall back on.
void remember_runtime_choice(const RealRuntime& runtime) noexcept;

}  // namespace vnpu
