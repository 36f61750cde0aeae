#pragma once

#include <string>
#include <vector>

#include "core/oci/container.hpp"

namespace vnpu {

// The changes to a process's variables. A lease keeps them, because `exec` needs the same ones later.
struct EnvironmentEdits {
  StringMap set;
  std::vector<std::string> library_path_front;
  std::vector<std::string> library_path_back;

  // The variables whose value must change, with their new values. None on a second pass.
  [[nodiscard]] StringMap changes_to(const StringMap& env) const;
  bool operator==(const EnvironmentEdits&) const = default;
};

}  // namespace vnpu
