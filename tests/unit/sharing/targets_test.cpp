#include "bench/compute/targets.hpp"

#include "tests/unit/sharing/support.hpp"

namespace vnpu::model {
namespace {

class Target : public NeedsPrivateHost, public testing::WithParamInterface<const char*> {};

TEST_P(Target, HoldsInVirtualTime) {
  int figures = 0;
  for (const Trial& trial : all_trials()) {
    if (trial.row != GetParam()) continue;
    for (const Figure& figure : trial.run()) {
      EXPECT_TRUE(figure.holds()) << trial.work << ": " << figure.what << " is " << figure.value << "; "
                                  << figure.detail;
      ++figures;
    }
  }
  EXPECT_GT(figures, 0);
}

INSTANTIATE_TEST_SUITE_P(, Target,
                         testing::Values("steps", "caps", "weights", "alone", "priority", "settling"),
                         [](const auto& row) { return row.param; });

}  // namespace
}  // namespace vnpu::model
