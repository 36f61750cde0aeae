#include "core/limits/live_limits.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <list>
#include <random>
#include <thread>

#include "abi/container_layout.hpp"
#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "libvnpu/common/live_limits.hpp"
#include "tests/unit/libvnpu/support/memory_test.hpp"

namespace vnpu::test {
namespace {

std::vector<DeviceLimit> limits_of_two_chips(std::uint64_t first) {
  return {{.device = 2, .memory_bytes = first}, {.device = 5, .memory_bytes = 4 * gib}};
}

class LiveMemoryLimit : public MemoryTest {
 protected:
  void SetUp() override {
    MemoryTest::SetUp();
    if (!root.empty())
      write(container_layout::live_limits_file, encode_live_limits(limits_of_two_chips(8 * gib)));
  }

  void set_limit(std::uint64_t bytes) const { update_live_limits(root, limits_of_two_chips(bytes)); }
};

TEST_F(LiveMemoryLimit, CanBeRaisedWhileAProcessRuns) {
  Program program(root);
  ASSERT_TRUE(program.allocates(8 * gib));
  ASSERT_FALSE(program.allocates(page));
  set_limit(12 * gib);
  EXPECT_EQ(program.sees_total(), 12 * gib);
  EXPECT_TRUE(program.allocates(4 * gib));
  EXPECT_FALSE(program.allocates(page));
  EXPECT_EQ(Program(root).sees_total(), 12 * gib);
  EXPECT_EQ(program.sees_total(1), 4 * gib);
}

TEST_F(LiveMemoryLimit, BelowTheUseRefusesOnlyNewAllocations) {
  Program program(root);
  void* first = program.allocates(3 * gib);
  void* other = program.allocates(3 * gib);
  set_limit(2 * gib);
  EXPECT_FALSE(program.allocates(page));
  EXPECT_THAT(program.standard_error(), testing::HasSubstr("(6144 of 2048 MiB in use)"));
  EXPECT_EQ(program.sees_total(), 2 * gib);
  EXPECT_EQ(program.sees_free(), 0);

  // The freed pages stay in the process's grant, which must not serve the next request.
  EXPECT_EQ(program.frees(first), hal::ok);
  EXPECT_FALSE(program.allocates(page));
  EXPECT_EQ(program.frees(other), hal::ok);
  EXPECT_TRUE(program.allocates(2 * gib));
  EXPECT_FALSE(program.allocates(page));
}

TEST_F(LiveMemoryLimit, AgreesWithASimpleModelOverManyProcessesAndChanges) {
  std::mt19937_64 random(11);
  std::list<Program> programs;
  std::vector<std::tuple<Program*, void*, std::uint64_t>> blocks;
  while (programs.size() < 4) programs.emplace_back(root);
  std::uint64_t limit = 8 * gib;
  std::uint64_t used = 0;
  for (int step = 0; step < 1500; ++step) {
    const std::uint64_t choice = random() % 100;
    if (choice < 10) {
      limit = choice < 5 ? used + page * (1 + random() % 64) : page * (1 + random() % (8 * gib / page));
      set_limit(limit);
    } else if (choice < 60 || blocks.empty()) {
      Program& program = *std::next(programs.begin(), static_cast<int>(random() % programs.size()));
      const std::uint64_t bytes = page << (random() % 19);
      void* address = program.allocates(bytes);
      ASSERT_EQ(address != nullptr, used + bytes <= limit) << "step " << step;
      if (address != nullptr) used += std::get<2>(blocks.emplace_back(&program, address, bytes));
    } else {
      std::swap(blocks.at(random() % blocks.size()), blocks.back());
      const auto [program, address, bytes] = blocks.back();
      blocks.pop_back();
      program->frees(address);
      used -= bytes;
    }
  }
}

TEST_F(LiveMemoryLimit, CountsWhatWasAllocatedWhileThereWasNoLimit) {
  set_limit(0);
  Program program(root);
  ASSERT_TRUE(program.allocates(20 * gib));
  EXPECT_EQ(program.sees_total(), fake::chip_bytes);
  set_limit(21 * gib);
  EXPECT_FALSE(program.allocates(2 * gib));
  EXPECT_TRUE(program.allocates(gib));
}

TEST_F(LiveMemoryLimit, OfAnUnlistedChipFollowsTheSmallestLimit) {
  Program program(root);
  ASSERT_TRUE(program.allocates(gib, 3));
  EXPECT_EQ(program.sees_total(3), 4 * gib);
  set_limit(gib);
  EXPECT_FALSE(program.allocates(page, 3));
}

TEST_F(LiveMemoryLimit, OfASchedulerDoesNotAdviseTheEnvironmentVariable) {
  update_live_limits(root, {{2, gib, 0, true}, {5, gib, 0, true}});
  Program program(root);
  EXPECT_FALSE(program.allocates(2 * gib));
  EXPECT_THAT(program.standard_error(), testing::HasSubstr("ask the scheduler"));
  EXPECT_THAT(program.standard_error(), testing::Not(testing::HasSubstr("ASCEND_VNPU_MEMORY")));
}

TEST_F(LiveMemoryLimit, ThatIsDamagedRefusesAllocationsAndUpdates) {
  const std::string sound = encode_live_limits(limits_of_two_chips(8 * gib));
  for (const std::string& bytes : {std::string(), sound.substr(0, 300), std::string(sound.size(), 0)}) {
    write(container_layout::live_limits_file, bytes);
    EXPECT_FALSE(Program(root).allocates(page));
    EXPECT_THROW(set_limit(gib), Error);
  }
}

TEST_F(LiveMemoryLimit, ThatIsUnreadableIsExplainedOnceAndServesAgainWhenItIsBack) {
  write(container_layout::live_limits_file, "");
  Program program(root);
  EXPECT_FALSE(program.allocates(page));
  EXPECT_EQ(program.sees_free(), 0);
  EXPECT_THAT(program.standard_error(), testing::MatchesRegex("[^\n]*live-limits[^\n]*\n"));
  write(container_layout::live_limits_file, encode_live_limits(limits_of_two_chips(8 * gib)));
  EXPECT_TRUE(program.allocates(8 * gib));
}

using LiveLimitsPage = LiveMemoryLimit;

TEST_F(LiveLimitsPage, IsAbsentInOlderContainersAndKeepsItsDevices) {
  EXPECT_THROW(update_live_limits(root, {{.device = 2, .memory_bytes = gib}}), Error);
  EXPECT_TRUE(has_live_limits(root));
  EXPECT_EQ(read_live_limits(root), limits_of_two_chips(8 * gib));
  std::filesystem::remove(root + container_layout::live_limits_file);
  EXPECT_FALSE(has_live_limits(root));
  EXPECT_EQ(read_live_limits(root), std::nullopt);
}

// The format is spelt out, because running containers keep reading it after an upgrade.
TEST_F(LiveLimitsPage, HasTheLayoutOfVersionOne) {
  update_live_limits(root, {{2, 0x1234'5678'9000, 25, true}, {5, 0x1000, 0, false}});
  const std::string bytes = read_file(root + container_layout::live_limits_file, 4096).value();
  std::array<std::uint64_t, 165> words{};
  ASSERT_EQ(bytes.size(), sizeof words);
  std::memcpy(words.data(), bytes.data(), sizeof words);
  EXPECT_EQ(bytes.substr(0, 8), "vnpulim1");
  EXPECT_THAT(std::vector(&words[1], &words[4]), testing::ElementsAre(1, 2, 0x5'0000'0002));
  EXPECT_EQ(words[35], 8 * gib);
  EXPECT_EQ(words[100], 0x0119'1234'5678'9000);
  EXPECT_EQ(words[164], 0x0119'0000'0000'1000);
}

// Every byte of the memory limit and the compute cap tells which update wrote it.
std::vector<DeviceLimit> limits_of_update(std::uint32_t number) {
  const std::uint32_t percent = 1 + number % 100;
  return {{2, 0x0101'0101'0101U * percent, percent}, {5, 0x0101'0101'0101U * percent, percent}};
}

TEST_F(LiveLimitsPage, ShowsWholeUpdatesWhileWritersAreKilled) {
  update_live_limits(root, limits_of_update(0));
  auto* stop = make_shared_value<std::atomic<bool>>();
  Program reader(root);
  reader.start([=] {
    static limiter::LiveLimits limits;
    limiter::LiveLimit limit;
    bool whole = limits.find(5, limit) == limiter::Fault::none;
    for (; whole && !*stop; std::this_thread::yield()) {
      const DeviceLimit seen = limit.current();
      whole = seen == limits_of_update(seen.compute_percent - 1).back();
    }
    return whole;
  });
  std::minstd_rand random(2);
  for (int round = 0; round < 50; ++round) {
    const pid_t writer = fork();
    if (writer == 0) {
      for (std::uint32_t number = 1;; ++number) update_live_limits(root, limits_of_update(number));
    }
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 2000));
    ::kill(writer, SIGKILL);
    waitpid(writer, nullptr, 0);
    const auto limits = read_live_limits(root).value();
    ASSERT_EQ(limits, limits_of_update(limits.front().compute_percent - 1));
  }
  *stop = true;
  EXPECT_TRUE(reader.finish<bool>());
}

}  // namespace
}  // namespace vnpu::test
