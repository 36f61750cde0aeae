// Tries the targets of compute sharing in virtual time, and prints one JSON line for each figure. It needs
// root.
//
//     sharing-model [ROW]

#include <fmt/core.h>

#include <cstdio>

#include "bench/compute/targets.hpp"
#include "core/base/error.hpp"

int main(int argc, char** argv) {
  try {
    for (const vnpu::model::Trial& trial : vnpu::model::all_trials()) {
      if (argc > 1 && trial.row != argv[1]) continue;
      for (const vnpu::model::Figure& figure : trial.run()) {
        fmt::print(R"({{"row": "{}", "clock": "virtual", "work": "{}", "figure": "{}", "value": {:.2f}, )"
                   R"("{}": {:.2f}, "held": {}, "detail": "{}"}})"
                   "\n",
                   trial.row, trial.work, figure.what, figure.value,
                   figure.is_upper_bound ? "at_most" : "at_least", figure.target, figure.holds(),
                   figure.detail);
      }
    }
    return 0;
  } catch (const std::exception& error) {
    (void)std::fprintf(stderr, "sharing-model: %s\n", vnpu::error_line(error).c_str());
    return 1;
  }
}
