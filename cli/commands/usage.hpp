#pragma once

#include <string>

namespace vnpu {

struct UsageOptions {
  std::string since = "30d";
  std::string until = "0s";
  bool json = false;
  bool csv = false;
};

[[nodiscard]] int run_usage(const UsageOptions& options);

}  // namespace vnpu
