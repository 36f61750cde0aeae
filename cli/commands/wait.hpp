#pragma once

#include <optional>

#include "cli/commands/imagined_container.hpp"

namespace vnpu {

struct WaitOptions {
  ImaginedContainer container;
  std::optional<double> timeout_seconds;  // Without it, the wait has no end.
};

[[nodiscard]] int run_wait(const WaitOptions& options);

}  // namespace vnpu
