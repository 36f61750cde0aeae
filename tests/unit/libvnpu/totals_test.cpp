#include <random>

#include "libvnpu/memory/limited_view.hpp"
#include "tests/unit/libvnpu/support/memory_test.hpp"

namespace vnpu::test {
namespace {

using Totals = MemoryTest;

TEST_F(Totals, ShowTheLimitAndWhatAllProcessesLeaveOfIt) {
  Program holder(root);
  Program observer(root);
  holder.allocates(3 * gib);
  for (std::uint32_t type = hal::info_ddr; type <= hal::info_hbm_p2p; ++type) {
    const auto sums = observer.run([=] {
      const hal::MemInfo info = memory_info(0, type);
      return std::array{info.total + info.huge_total, info.free + info.huge_free};
    });
    EXPECT_THAT(sums, testing::ElementsAre(8 * gib, 5 * gib)) << type;
  }
  EXPECT_EQ(observer.sees_total(1), 4 * gib);
  holder.kill();
  EXPECT_EQ(observer.sees_free(), 8 * gib);
}

TEST_F(Totals, NeverShowMoreFreeThanTheChipHas) {
  Program program(root);
  program.run([] { return fake::state().free_bytes = 2 * gib; });
  EXPECT_EQ(program.sees_total(), 8 * gib);
  EXPECT_EQ(program.sees_free(), 2 * gib);
}

TEST_F(Totals, LeaveOtherQueriesAlone) {
  Program program(root);
  EXPECT_EQ(program.run([] { return memory_info(0, 5).total; }), fake::chip_bytes / 4);
}

TEST_F(Totals, ReachNpuSmiOnEveryKindOfChip) {
  Program program(root);
  program.allocates(gib, 1);
  const auto hbm = program.run([] {
    std::array<dcmi::HbmInfo, 2> info{};
    dcmi::dcmi_get_device_hbm_info(fake::first_card + 1, 0, info.data());
    dcmi::dcmiv2_get_device_hbm_info(1, &info[1]);
    return info;
  });
  for (const dcmi::HbmInfo& info : hbm) {
    EXPECT_EQ(info.memory_size, 4096);
    EXPECT_EQ(info.memory_usage, 1024);
  }
  const auto ddr = program.run([] {
    dcmi::MemoryInfo info{};
    dcmi::dcmi_get_device_memory_info_v3(fake::first_card + 1, 0, &info);
    return info;
  });
  EXPECT_EQ(ddr.memory_size, 4096);
  EXPECT_EQ(ddr.memory_available, 3072);
  EXPECT_EQ(ddr.utilization, 25);
  EXPECT_EQ(ddr.hugepages_total, 2048);
}

TEST_F(Totals, AreUnsupportedWhereTheDriverLacksTheFunction) {
  Program program(root);
  EXPECT_EQ(program.run([] {
    dcmi::HbmInfo info{};
    return dcmi::dcmi_get_hbm_info(fake::first_card, 0, &info);
  }),
            dcmi::kUnsupported);
}

TEST(LimitedView, FindsTheUnitOfTheOlderDdrQuery) {
  for (const std::uint64_t unit : {std::uint64_t{1024}, mib}) {
    dsmi::MemoryInfo info{.memory_size = 20 * gib / unit, .utilization = 10};
    limiter::show_allowance({4 * gib, 3 * gib}, info);
    EXPECT_EQ(info.memory_size, 4 * gib / unit);
    EXPECT_EQ(info.utilization, 25);
  }
}

TEST(LimitedView, ShowsAMebibyteLessWhereDcmiWouldTakeTheLimitForASlice) {
  for (const std::uint64_t limit : {7168, 7680, 8192, 14336, 15360, 30720}) {
    dsmi::HbmInfo info{};
    info.memory_size = 64 * gib / 1024;
    limiter::show_allowance({limit * mib, limit * mib}, info);
    EXPECT_EQ(info.memory_size / 1024, limit == 8192 ? limit : limit - 1);
  }
}

TEST(LimitedView, KeepsEveryPairConsistent) {
  std::mt19937_64 random(1);
  const auto up_to = [&](std::uint64_t most) { return random() % (most + 1); };
  for (int round = 0; round < 10'000; ++round) {
    hal::MemInfo chip{.total = up_to(20), .huge_total = up_to(20)};
    chip.free = up_to(chip.total);
    chip.huge_free = up_to(chip.huge_total);
    const std::uint64_t limit = up_to(50);
    const limiter::Allowance allowance{limit, up_to(limit)};

    hal::MemInfo shown = chip;
    limiter::show_allowance(allowance, shown);
    ASSERT_EQ(shown.total + shown.huge_total, std::min(limit, chip.total + chip.huge_total));
    ASSERT_EQ(shown.free + shown.huge_free, std::min(allowance.left, chip.free + chip.huge_free));
    ASSERT_LE(shown.free, shown.total);
    ASSERT_LE(shown.huge_free, shown.huge_total);
  }
}

}  // namespace
}  // namespace vnpu::test
