#pragma once

#include <string>

namespace vnpu {

struct CdiOptions {
  std::string output;  // Empty for standard output.
};

[[nodiscard]] int run_cdi(const CdiOptions& options);

}  // namespace vnpu
