#include "libvnpu/common/limits.hpp"

#include <gtest/gtest.h>

namespace vnpu::test {
namespace {

using limiter::Limits;

TEST(LimitsFile, GivesAnUnlistedDeviceTheSmallestOfEachLimit) {
  const auto limits = Limits::parse("vnpu-limits 1\ndevice 0 0 50\ndevice 3 8192 0\ndevice 100 16384 25\n");
  ASSERT_TRUE(limits);
  EXPECT_EQ(limits->of(0).memory_bytes, 0);
  EXPECT_EQ(limits->of(100).memory_bytes, 16384);
  EXPECT_EQ(limits->of(7).memory_bytes, 8192);
  EXPECT_EQ(limits->of(7).compute_percent, 25);
}

TEST(LimitsFile, IsRejectedUnlessExact) {
  for (const std::string lines :
       {"", "device 0 1G 0\n", "device 0 -1 0\n", "device 0 4096 0", "device 0 4096\n", "device 0 4096 101\n",
        "device 0 18446744073709551616 0\n", "device 1 4096 0\ndevice 1 0 0\n", "device 0 4096 0\n\n"}) {
    EXPECT_FALSE(Limits::parse("vnpu-limits 1\n" + lines)) << lines;
  }
  EXPECT_FALSE(Limits::parse(""));
  EXPECT_FALSE(Limits::parse("vnpu-limits 2\ndevice 0 4096 0\n"));
}

TEST(LimitsFile, HoldsAtMost64Devices) {
  std::string text = "vnpu-limits 1\n";
  for (int device = 0; device < 64; ++device) text += "device " + std::to_string(device) + " 4096 0\n";
  EXPECT_TRUE(Limits::parse(text));
  EXPECT_FALSE(Limits::parse(text + "device 64 4096 0\n"));
}

}  // namespace
}  // namespace vnpu::test
