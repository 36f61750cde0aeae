#include "cli/monitor/enforcer.hpp"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "cli/observe/attribution.hpp"
#include "tests/unit/core/support.hpp"

namespace vnpu {
namespace {

// Two slices of chip 0, each limited to 4 GiB.
std::vector<DeviceHolding> two_slices(std::uint64_t first_ledger, std::uint64_t second_ledger,
                                      std::uint64_t by_driver) {
  std::vector<DeviceHolding> slices{{.granted = {100, 4 * gib}, .ledger_bytes = first_ledger},
                                    {.granted = {101, 4 * gib}, .ledger_bytes = second_ledger}};
  set_driver_count({&slices.front(), &slices.back()}, by_driver, {1});
  return slices;
}

TEST(SlicesOfOneChip, ShareTheDriversCountAsTheLedgerSuggests) {
  const auto slices = two_slices(1 * gib, 4 * gib, 5 * gib + 3);
  EXPECT_EQ(slices[0].driver_bytes, 1 * gib + 2);
  EXPECT_EQ(slices[1].driver_bytes, 4 * gib + 1);
  EXPECT_FALSE(slices[0].is_over_limit() || slices[1].is_over_limit());
}

TEST(SlicesOfOneChip, AreOverTheirLimitByTheSumWhateverTheLedgerSays) {
  for (const std::uint64_t forged : {std::uint64_t{0}, UINT64_MAX}) {
    for (const DeviceHolding& slice : two_slices(forged, 0, 8 * gib)) EXPECT_FALSE(slice.is_over_limit());
    for (const DeviceHolding& slice : two_slices(forged, 0, 9 * gib)) EXPECT_TRUE(slice.is_over_limit());
  }
}

TEST(Limit, IsTheSchedulersQuotaWhereAnotherLimiterEnforcesIt) {
  DeviceHolding device{.quota_bytes = 8 * gib, .driver_bytes = 8 * gib};
  EXPECT_FALSE(device.is_over_limit());
  device.driver_bytes = 9 * gib;
  EXPECT_TRUE(device.is_over_limit());
}

// Shows the enforcer one reading for each letter: o for over the limit, w for within it, and u for unread.
std::size_t kills_after(std::string_view readings) {
  const pid_t child = ::fork();
  if (child == 0) ::_exit(static_cast<int>(::sleep(120)));
  Enforcer enforcer(true);
  for (const char reading : readings) {
    DeviceHolding device{.granted = {0, gib}};
    if (reading != 'u') device.driver_bytes = reading == 'o' ? 2 * gib : gib;
    const Lease lease{.id = "lease", .holder = {identify_process(child)}};
    enforcer.review({.holdings = {{.lease = lease, .devices = {device}}}});
  }
  ::kill(child, SIGKILL);
  ::waitpid(child, nullptr, 0);
  return enforcer.kills();
}

TEST(Enforcer, KillsAfterThreeReadingsAboveTheLimitThatNoGoodOneInterrupts) {
  EXPECT_EQ(kills_after("oo"), 0);
  EXPECT_EQ(kills_after("ooo"), 1);
  EXPECT_EQ(kills_after("oowoo"), 0);
  EXPECT_EQ(kills_after("ouuouo"), 1);
  EXPECT_EQ(kills_after("oouuu"), 0);
}

}  // namespace
}  // namespace vnpu
