// These programs have few resources, or stop at a bad moment. Both libraries share the code under test.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <filesystem>

#include "abi/container_layout.hpp"
#include "abi/ledger_format.hpp"
#include "tests/unit/libvnpu/support/memory_test.hpp"

namespace vnpu::test {
namespace {

using AwkwardProcess = MemoryTest;

void limit_resource(Program& program, int resource, rlim_t value) {
  ASSERT_TRUE(program.run([=] {
    rlimit limit{};
    getrlimit(resource, &limit);
    limit.rlim_cur = value;
    return setrlimit(resource, &limit) == 0;
  }));
}

TEST_F(AwkwardProcess, WithoutAFreeDescriptorGetsTheBytesOfTheDead) {
  Program program(root);
  ASSERT_TRUE(program.allocates(page));
  ASSERT_TRUE(Program(root).allocates(6 * gib));
  limit_resource(program, RLIMIT_NOFILE, 0);
  EXPECT_TRUE(program.allocates(4 * gib));
  ASSERT_TRUE(Program(root).allocates(3 * gib));
  EXPECT_EQ(program.sees_free(), 4 * gib - page);
}

TEST_F(AwkwardProcess, WithoutAFreeDescriptorAtItsFirstCallIsToldSoAndRecovers) {
  Program program(root);
  ASSERT_TRUE(program.run([] { return memory_info(0, 5).total; }));
  limit_resource(program, RLIMIT_NOFILE, 0);
  EXPECT_FALSE(program.allocates(page));
  EXPECT_THAT(program.standard_error(), testing::HasSubstr("ulimit -n"));
  limit_resource(program, RLIMIT_NOFILE, 256);
  EXPECT_TRUE(program.allocates(8 * gib));
}

int free_descriptors() {
  const int fd = dup(STDERR_FILENO);
  if (fd < 0) return 0;
  const int others = free_descriptors();
  close(fd);
  return 1 + others;
}

TEST_F(AwkwardProcess, NeedsThreeDescriptorsAndKeepsTwo) {
  Program program(root);
  ASSERT_TRUE(program.run([] { return memory_info(0, 5).total; }));
  limit_resource(program, RLIMIT_NOFILE, 64);
  program.run([] {
    for (int spare = free_descriptors(); spare > 3; --spare) std::ignore = dup(STDERR_FILENO);
    return true;
  });
  EXPECT_TRUE(program.allocates(page)) << program.standard_error();
  EXPECT_EQ(program.run([] { return free_descriptors(); }), 1);
}

TEST_F(AwkwardProcess, ThatReusesOurDescriptorsKeepsItsFilesAndItsLimit) {
  Program program(root);
  Program holder(root);
  ASSERT_TRUE(program.allocates(page));
  ASSERT_TRUE(holder.allocates(6 * gib));
  program.run([] {
    for (int fd = Process::channel + 1; fd < 64; ++fd) dup2(STDERR_FILENO, fd);
    return true;
  });
  EXPECT_FALSE(program.allocates(4 * gib));
  holder.kill();
  EXPECT_TRUE(program.allocates(4 * gib));
}

TEST_F(AwkwardProcess, WithASmallFileSizeLimitUsesTheBlankLedgerOfTheHost) {
  write(container_layout::ledger_file, "");
  std::filesystem::resize_file(ledger_path(), container_layout::blank_file_bytes);
  Program program(root);
  limit_resource(program, RLIMIT_FSIZE, 0);
  EXPECT_TRUE(program.allocates(gib));
  EXPECT_THAT(usage_seen_by_host(), testing::Optional(testing::ElementsAre(DeviceUsage{2, gib, 0})));
  // Its standard error is a file, so the line about this refusal cannot be written.
  EXPECT_FALSE(program.allocates(8 * gib));
  EXPECT_TRUE(program.allocates(gib));
}

TEST_F(AwkwardProcess, WithASmallFileSizeLimitIsToldThatItCannotMakeTheLedger) {
  Program program(root);
  limit_resource(program, RLIMIT_FSIZE, 100 << 10);
  EXPECT_FALSE(program.allocates(page));
  EXPECT_THAT(program.standard_error(), testing::HasSubstr("ulimit -f"));
  EXPECT_TRUE(Program(root).allocates(gib));
  EXPECT_TRUE(program.allocates(8 * gib));
}

TEST_F(AwkwardProcess, WithAStrictUmaskLeavesTheLedgerOpenToOtherUsers) {
  Program program(root);
  program.run([] { return umask(0777); });
  ASSERT_TRUE(program.allocates(page));
  EXPECT_EQ(std::filesystem::status(ledger_path()).permissions(), std::filesystem::perms{0666});
}

// Lets a program that was stopped by `trace` go on until it has entered or left that many system calls.
void step_system_calls(pid_t pid, int steps, const std::atomic<bool>& finished) {
  for (int step = 0; step < steps && !finished; ++step) {
    ASSERT_EQ(ptrace(PTRACE_SYSCALL, pid, nullptr, nullptr), 0);
    waitpid(pid, nullptr, 0);
  }
}

bool trace(pid_t pid) {
  return ptrace(PTRACE_SEIZE, pid, nullptr, nullptr) == 0 &&
         ptrace(PTRACE_INTERRUPT, pid, nullptr, nullptr) == 0 && waitpid(pid, nullptr, 0) == pid;
}

TEST_F(AwkwardProcess, StoppedAtAnySystemCallOfItsFirstAllocationHoldsNobodyUp) {
  auto* finished = make_shared_value<std::atomic<bool>>();
  int steps = 0;
  for (bool was_last = false; !was_last; ++steps) {
    std::filesystem::remove(ledger_path());
    *finished = false;
    Program stopped(root);
    stopped.run([] { return true; });
    if (!trace(stopped.pid())) GTEST_SKIP() << "needs ptrace";
    stopped.start([=] {
      void* address = allocate(2 * gib);
      *finished = true;
      return address;
    });
    step_system_calls(stopped.pid(), steps, *finished);
    was_last = *finished;

    Program other(root);
    ASSERT_TRUE(other.allocates(5 * gib)) << "step " << steps << ": " << other.standard_error();
    ptrace(PTRACE_DETACH, stopped.pid(), nullptr, nullptr);
    ASSERT_TRUE(stopped.finish<void*>()) << "step " << steps << ": " << stopped.standard_error();
    ASSERT_EQ(stopped.sees_free(), gib) << "step " << steps;
  }
  EXPECT_GT(steps, 20);
}

TEST_F(AwkwardProcess, StoppedWhileItReplacesADamagedLedgerMakesOthersFailAndNotHang) {
  write(container_layout::ledger_file, "damaged");
  UniqueFd turn(open((root + container_layout::ledger_folder).c_str(), O_RDONLY));
  ASSERT_EQ(flock(turn.get(), LOCK_EX), 0);
  Program program(root);
  EXPECT_FALSE(program.allocates(page));
  flock(turn.get(), LOCK_UN);
  EXPECT_TRUE(program.allocates(page));
}

}  // namespace
}  // namespace vnpu::test
