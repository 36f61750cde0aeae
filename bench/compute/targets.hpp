#pragma once

#include <functional>
#include <string>
#include <vector>

namespace vnpu::model {

struct Figure {
  std::string what;
  double value = 0;
  double target = 0;
  bool is_upper_bound = true;
  std::string detail;

  [[nodiscard]] bool holds() const { return is_upper_bound ? value <= target : value >= target; }
};

// A trial runs one group of containers on a virtual host.
struct Trial {
  std::string row;
  std::string work;
  std::function<std::vector<Figure>()> run;
};

// These are the targets of compute sharing that need no real clock.
[[nodiscard]] std::vector<Trial> all_trials();

}  // namespace vnpu::model
