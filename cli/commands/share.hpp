#pragma once

#include <string>

namespace vnpu {

struct ShareOptions {
  std::string mode;  // "on" or "off".
  std::string chips;
  bool json = false;
};

[[nodiscard]] int run_share(const ShareOptions& options);

}  // namespace vnpu
