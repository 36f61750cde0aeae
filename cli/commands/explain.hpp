#pragma once

#include "cli/commands/imagined_container.hpp"

namespace vnpu {

struct ExplainOptions {
  ImaginedContainer container;
  bool json = false;
};

[[nodiscard]] int run_explain(const ExplainOptions& options);

}  // namespace vnpu
