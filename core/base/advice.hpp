#pragma once

#include <string>

namespace vnpu {

// Something that does not stop a start, but that its user should know.
struct Advice {
  std::string problem;
  std::string fix;

  [[nodiscard]] std::string line() const { return problem + "; " + fix; }
  bool operator==(const Advice&) const = default;
};

}  // namespace vnpu
