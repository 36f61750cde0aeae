#pragma once

#include <optional>
#include <string>

namespace vnpu {

// Each limit is as the operator typed it.
struct UpdateOptions {
  std::string container;
  std::optional<std::string> memory;
  std::optional<std::string> compute;
  std::optional<std::string> weight;
  std::optional<std::string> priority;
  bool json = false;
};

[[nodiscard]] int run_update(const UpdateOptions& options);

}  // namespace vnpu
