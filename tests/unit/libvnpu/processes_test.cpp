#include <fcntl.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <list>
#include <map>
#include <random>
#include <thread>

#include "abi/ledger_format.hpp"
#include "tests/unit/libvnpu/support/memory_test.hpp"

namespace vnpu::test {
namespace {

using Processes = MemoryTest;

// A process and what it should hold.
struct Modelled {
  explicit Modelled(const std::string& root) : program(root) {}

  Program program;
  std::map<void*, DeviceUsage> blocks;
};

TEST_F(Processes, AgreeWithASimpleModel) {
  const std::array limits{8 * gib, 4 * gib};
  std::mt19937_64 random(7);
  std::array<std::optional<Modelled>, 4> processes;
  std::array<std::uint64_t, 2> used{};
  std::array<std::uint64_t, 2> refusals{};
  const auto drop_blocks = [&](Modelled& process, auto selects) {
    std::erase_if(process.blocks, [&](const auto& block) {
      if (selects(block)) used.at(block.second.device) -= block.second.used_bytes;
      return selects(block);
    });
  };

  for (int step = 0; step < 1500; ++step) {
    auto& process = processes.at(random() % processes.size());
    if (!process) process.emplace(root);
    const auto device = static_cast<std::uint32_t>(random() % 2);
    const std::uint64_t choice = random() % 100;
    if (choice < 55) {
      // Often exactly what is left, or one page more.
      const std::uint64_t left = limits.at(device) - used.at(device);
      const std::uint64_t bytes =
          choice < 10 ? std::max(left + choice % 2 * page, page) : page << (random() % 20);
      void* address = process->program.allocates(bytes, device);
      ASSERT_EQ(address != nullptr, bytes <= left) << "step " << step;
      if (address != nullptr) process->blocks[address] = {device, bytes};
      (address != nullptr ? used : refusals).at(device) += address != nullptr ? bytes : 1;
    } else if (choice < 85 && !process->blocks.empty()) {
      void* address = std::next(process->blocks.begin(), random() % process->blocks.size())->first;
      process->program.frees(address);
      drop_blocks(*process, [&](const auto& block) { return block.first == address; });
    } else if (choice < 92) {
      ASSERT_EQ(process->program.sees_free(device), limits.at(device) - used.at(device)) << "step " << step;
    } else if (choice < 96) {
      process->program.run([=] { return hal::halDeviceClose(device, nullptr); });
      drop_blocks(*process, [&](const auto& block) { return block.second.device == device; });
    } else {
      drop_blocks(*process, [](const auto&) { return true; });
      process.reset();
    }
  }
  EXPECT_THAT(usage_seen_by_host(),
              testing::Optional(testing::ElementsAre(DeviceUsage{2, used[0], refusals[0]},
                                                     DeviceUsage{5, used[1], refusals[1]})));
}

// Counts a block only while it is certainly held, so the peak is never above the truth.
struct Tally {
  std::atomic<std::uint64_t> held;
  std::atomic<bool> passed_limit;
};

void race_for_blocks(Tally* tally, std::uint64_t limit, unsigned seed) {
  std::minstd_rand random(seed);
  for (int round = 0; round < 8; ++round) {
    const std::uint64_t bytes = (1 + random() % 4) * mib;
    void* address = allocate(bytes);
    if (address == nullptr) continue;
    if ((tally->held += bytes) > limit) tally->passed_limit = true;
    if (random() % 8 == 0) continue;
    std::this_thread::yield();
    tally->held -= bytes;
    hal::halMemFree(address);
  }
}

TEST_F(Processes, NeverPassTheLimitWhenHundredsRaceForTheLastBytes) {
  // A sanitized process costs ten times as much to start.
  const unsigned count = is_sanitized() ? 32 : 256;
  const std::uint64_t limit = count * 4 * mib;
  given_limits("device 2 " + std::to_string(limit) + " 0\n");
  auto* tally = make_shared_value<Tally>();
  std::list<Program> programs;
  while (programs.size() < count) programs.emplace_back(root).sees_free();

  for (unsigned seed = 0; Program & program : programs) {
    program.start([=, first_seed = seed += 3] {
      std::array<std::jthread, 3> threads;
      for (unsigned index = 0; index < threads.size(); ++index) {
        threads.at(index) = std::jthread(race_for_blocks, tally, limit, first_seed + index);
      }
      return true;
    });
  }
  for (Program& program : programs) program.finish<bool>();

  EXPECT_FALSE(tally->passed_limit);
  EXPECT_GT(usage_seen_by_host().value().at(0).refusals, 0);
  EXPECT_EQ(programs.front().sees_free(), limit - tally->held);
}

TEST_F(Processes, GiveTheLastBytesToExactlyOneOfTwoSimultaneousClaimants) {
  auto* arrived = make_shared_value<std::atomic<int>>();
  std::array<Program, 2> programs{Program(root), Program(root)};
  for (int round = 1; round <= 100; ++round) {
    for (Program& program : programs) {
      program.start([=] {
        for (++*arrived; *arrived < 2 * round;) std::this_thread::yield();
        return allocate(5 * gib);
      });
    }
    const std::array addresses{programs[0].finish<void*>(), programs[1].finish<void*>()};
    ASSERT_NE(addresses[0] == nullptr, addresses[1] == nullptr) << "round " << round;
    const int winner = addresses[0] != nullptr ? 0 : 1;
    programs.at(winner).frees(addresses.at(winner));
  }
}

// Spends its time in every path of the ledger: attaching, raising, taking back, clearing and refusing.
int churn_until_killed(unsigned seed) {
  std::minstd_rand random(seed);
  std::array<void*, 4> blocks{};
  for (int round = 0; round < 200; ++round) {
    void*& block = blocks.at(random() % blocks.size());
    hal::halMemFree(block);
    block = allocate(page << (random() % 21));
  }
  return pause();
}

TEST_F(Processes, KilledAtRandomPointsBlockNobodyAndLeaveNothingBehind) {
  Program survivor(root);
  ASSERT_TRUE(survivor.allocates(gib));
  std::minstd_rand random(3);
  for (unsigned kill = 0; kill < (is_sanitized() ? 100 : 1000); ++kill) {
    Program victim(root);
    victim.run([] { return true; });
    victim.start([=] { return churn_until_killed(kill); });
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 800));
    victim.kill();
    ASSERT_EQ(survivor.frees(survivor.allocates(7 * gib)), hal::ok) << "kill " << kill;
  }
  EXPECT_EQ(survivor.sees_free(), 7 * gib);
}

TEST_F(Processes, StartEmptyAfterForkAndDoNotKeepTheirParentsBytesAlive) {
  auto* child_saw = make_shared_value<std::atomic<std::uint64_t>>();
  Program parent(root);
  void* block = parent.allocates(3 * gib);
  const pid_t child = parent.run([=] {
    const pid_t pid = fork();
    if (pid != 0) return pid;
    hal::halMemFree(block);
    allocate(gib);
    *child_saw = memory_info().free + memory_info().huge_free;
    sleep(120);
    _exit(0);
  });
  while (*child_saw == 0 && ::kill(child, 0) == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  EXPECT_EQ(*child_saw, 4 * gib);

  parent.kill();
  EXPECT_EQ(Program(root).sees_free(), 7 * gib);
  ::kill(child, SIGKILL);
}

TEST_F(Processes, CanForkWhileOtherThreadsAllocate) {
  Program program(root);
  EXPECT_TRUE(program.run([] {
    const std::jthread observer([](const std::stop_token& stop) {
      while (!stop.stop_requested()) memory_info();
    });
    int status = 0;
    for (int round = 0; round < 20 && status == 0; ++round) {
      const pid_t pid = fork();
      if (pid == 0) _exit(allocate(8 * gib) != nullptr ? 0 : 1);
      waitpid(pid, &status, 0);
    }
    return status == 0;
  }));
}

TEST_F(Processes, GiveTheirBytesBackAtExec) {
  Program program(root);
  Program observer(root);
  program.allocates(3 * gib);
  program.start([] {
    Process::leave_root();
    return execl("/bin/sh", "sh", "-c", "echo started >&2; read -r line <&3", nullptr);
  });
  for (int tries = 0; tries < 60'000 && program.standard_error().empty(); ++tries) usleep(1000);
  ASSERT_EQ(program.standard_error(), "started\n");
  EXPECT_EQ(observer.sees_free(), 8 * gib);
}

TEST_F(Processes, StayChargedAfterClosingEveryDescriptor) {
  Program program(root);
  program.allocates(3 * gib);
  program.run([] {
    for (int fd = Process::channel + 1; fd < 1024; ++fd) close(fd);
    return true;
  });
  EXPECT_EQ(Program(root).sees_free(), 5 * gib);
  unlink(ledger_path().c_str());
  EXPECT_FALSE(Program(root).allocates(page));
}

TEST_F(Processes, BeyondTheLastSlotAreRefusedUntilOneEnds) {
  Program first(root);
  Program late(root);
  first.allocates(page);
  const UniqueFd others(open(ledger_path().c_str(), O_RDWR));
  ASSERT_TRUE(limiter::set_lock(others.get(), limiter::LockKind::exclusive,
                                {1, limiter::ledger_v1::max_processes - 1}));

  EXPECT_FALSE(late.allocates(page));
  EXPECT_THAT(late.standard_error(), testing::HasSubstr("1024 processes"));
  first.kill();
  EXPECT_TRUE(late.allocates(8 * gib));
}

}  // namespace
}  // namespace vnpu::test
