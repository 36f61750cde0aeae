#pragma once

#include <string>
#include <vector>

namespace vnpu {

struct Container;

// A container that the operator describes on the command line, for `explain` and `wait`.
struct ImaginedContainer {
  std::vector<std::string> variables;  // Each is NAME=VALUE, as are the annotations.
  std::vector<std::string> annotations;
  std::string bundle;
  bool privileged = false;

  [[nodiscard]] Container describe() const;
};

}  // namespace vnpu
