#pragma once

#include <string>
#include <vector>

namespace vnpu {

struct ExplainOptions {
  std::vector<std::string> variables;  // NAME=VALUE, as are the annotations.
  std::vector<std::string> annotations;
  std::string bundle;
  bool privileged = false;
  bool json = false;
};

[[nodiscard]] int run_explain(const ExplainOptions& options);

}  // namespace vnpu
