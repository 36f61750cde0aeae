#pragma once

#include <string>

namespace vnpu {

struct CordonOptions {
  std::string chips;
  std::string reason;
  bool json = false;
};

[[nodiscard]] int run_cordon(const CordonOptions& options);
[[nodiscard]] int run_uncordon(const CordonOptions& options);

}  // namespace vnpu
