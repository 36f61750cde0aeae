#pragma once

#include <gmock/gmock.h>

#include <cstdlib>

#include "bench/compute/programs.hpp"
#include "bench/compute/virtual_host.hpp"

namespace vnpu::model {

class NeedsPrivateHost : public testing::Test {
 protected:
  void SetUp() override {
    if (PrivateHost::is_possible()) return;
    ASSERT_EQ(std::getenv("CI"), nullptr) << "needs root, and CI may not skip";
    GTEST_SKIP() << "needs root";
  }
};

inline constexpr Terms equal_weight{.weight = 100};
inline constexpr Terms low_priority{.weight = 100, .priority = Priority::low};
inline constexpr Terms high_priority{.weight = 100, .priority = Priority::high};

inline std::vector<double> settled_shares(VirtualHost& host, Nanos time = 2 * second) {
  host.pass(500 * millisecond);
  return host.shares_over(time);
}

inline auto about(double percent) { return testing::DoubleNear(percent, 2); }

}  // namespace vnpu::model
