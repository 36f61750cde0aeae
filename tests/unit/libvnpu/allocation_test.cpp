#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "abi/container_layout.hpp"
#include "abi/range_lock.hpp"
#include "tests/unit/libvnpu/support/memory_test.hpp"

namespace vnpu::test {
namespace {

using hal::PageType;
using hal::flag::Kind;
using Allocation = MemoryTest;
using DeviceReset = MemoryTest;

TEST_F(Allocation, StopsExactlyAtTheLimitAndResumesAfterAFree) {
  Program program(root);
  void* most = program.allocates(8 * gib - page);
  EXPECT_FALSE(program.allocates(page + 1));
  EXPECT_TRUE(program.allocates(page));
  EXPECT_EQ(program.run([] {
    void* address = nullptr;
    return hal::halMemAlloc(&address, 1, hal::flag::make(0, Kind::device));
  }),
            hal::out_of_memory);
  EXPECT_EQ(program.frees(most), hal::ok);
  EXPECT_TRUE(program.allocates(8 * gib - page));
}

TEST_F(Allocation, ChargesEveryKindButHostMemoryAndBareAddresses) {
  Program program(root);
  const std::vector<std::pair<Kind, std::uint64_t>> costs = {
      {Kind::svm, gib}, {Kind::device, gib},   {Kind::dvpp, gib},   {Kind::uvm, gib},  {Kind{12}, gib},
      {Kind::host, 0},  {Kind::host_agent, 0}, {Kind::host_uva, 0}, {Kind::reserve, 0}};
  for (const auto& [kind, cost] : costs) {
    void* address = program.run([flag = hal::flag::make(0, kind)] { return allocate(gib, flag); });
    EXPECT_EQ(program.sees_free(), 8 * gib - cost) << static_cast<int>(kind);
    EXPECT_EQ(program.frees(address), hal::ok);
  }
  EXPECT_EQ(program.sees_free(), 8 * gib);
}

TEST_F(Allocation, ChargesWholePages) {
  Program program(root);
  for (const PageType pages : {PageType::normal, PageType::huge, PageType::giant}) {
    program.run([=] { return allocate(1, hal::flag::make(0, Kind::device, pages)); });
  }
  EXPECT_EQ(program.sees_free(), 8 * gib - page - 2 * mib - gib);
}

TEST_F(Allocation, RefusesSizesThatWouldOverflow) {
  Program program(root);
  for (const std::uint64_t bytes : {UINT64_MAX, UINT64_MAX - page, page << 32, (page << 28) + page}) {
    EXPECT_FALSE(program.allocates(bytes)) << bytes;
  }
  EXPECT_EQ(program.sees_free(), 8 * gib);
}

TEST_F(Allocation, FollowsTheDriverWhenItDeclines) {
  Program program(root);
  program.meets_driver_failure();
  EXPECT_FALSE(program.allocates(gib));
  EXPECT_EQ(program.sees_free(), 8 * gib);

  void* address = program.allocates(gib);
  program.meets_driver_failure();
  EXPECT_EQ(program.frees(address), hal::inner_error);
  EXPECT_EQ(program.sees_free(), 7 * gib);
  EXPECT_EQ(program.frees(address), hal::ok);
  EXPECT_EQ(program.frees(address), hal::invalid_value);
  EXPECT_EQ(program.sees_free(), 8 * gib);
  EXPECT_EQ(program.standard_error(), "");
}

TEST_F(Allocation, KeepsChipsApartAndGivesAnUnlistedOneTheSmallestLimit) {
  Program program(root);
  EXPECT_TRUE(program.allocates(8 * gib, 0));
  EXPECT_TRUE(program.allocates(4 * gib, 1));
  EXPECT_TRUE(program.allocates(4 * gib, 2));
  EXPECT_FALSE(program.allocates(page, 2));
  EXPECT_FALSE(program.allocates(page, fake::device_count));
  EXPECT_THAT(usage_seen_by_host(),
              testing::Optional(testing::ElementsAre(DeviceUsage{2, 8 * gib, 0}, DeviceUsage{5, 4 * gib, 0},
                                                     DeviceUsage{8, 4 * gib, 1})));
}

TEST_F(Allocation, LeavesAChipWithoutAMemoryLimitAlone) {
  given_limits("device 2 0 25\ndevice 5 4294967296 0\n");
  Program program(root);
  EXPECT_EQ(program.frees(program.allocates(60 * gib)), hal::ok);
  EXPECT_EQ(program.sees_total(), fake::chip_bytes);
  EXPECT_FALSE(program.allocates(5 * gib, 1));
}

TEST_F(Allocation, ExplainsTheFirstRefusalOnly) {
  Program program(root);
  program.allocates(6 * gib);
  program.allocates(3 * gib);
  program.allocates(4 * gib);
  EXPECT_EQ(
      program.standard_error(),
      "vnpu-runtime: cannot allocate 3072 MiB on NPU 2: the container's memory limit ran out, not the chip "
      "(6144 of 8192 MiB in use); use less, or raise ASCEND_VNPU_MEMORY\n");
}

TEST_F(Allocation, IsRefusedWhileTheLimitsAreMissingOrDamaged) {
  Program program(root);
  unlink((root + container_layout::limits_file).c_str());
  EXPECT_FALSE(program.allocates(page));
  EXPECT_THAT(program.standard_error(), testing::HasSubstr("/.vnpu/limits cannot be read"));
  given_limits("device 2 1G 0\n");
  EXPECT_FALSE(program.allocates(page));
  EXPECT_EQ(program.sees_free(), 0);
  given_limits("device 2 4096 0\n");
  EXPECT_TRUE(program.allocates(page));
}

// From here on, any call but read and write kills the process.
bool forbid_system_calls() {
  std::array<sock_filter, 5> rules = {{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                       BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_read, 2, 0),
                                       BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 1, 0),
                                       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL),
                                       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog filter{rules.size(), rules.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

TEST_F(Allocation, MakesNoSystemCallWhileThereIsRoom) {
  Program program(root);
  Program neighbour(root);
  program.frees(program.allocates(page));
  ASSERT_TRUE(program.run(forbid_system_calls));
  for (const std::uint64_t bytes : {page, gib, 8 * gib}) {
    neighbour.frees(neighbour.allocates(8 * gib));
    EXPECT_EQ(program.frees(program.allocates(bytes)), hal::ok);
  }
}

// A kernel before Linux 3.15 does not know the commands for these locks.
bool forget_open_file_locks() {
  std::array<sock_filter, 7> rules = {{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                       BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fcntl, 0, 4),
                                       BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[1])),
                                       BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, limiter::test_lock_command, 1, 0),
                                       BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, limiter::set_lock_command, 0, 1),
                                       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
                                       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog filter{rules.size(), rules.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

TEST_F(Allocation, IsRefusedOnAKernelWithoutOpenFileLocks) {
  Program program(root);
  ASSERT_TRUE(program.run(forget_open_file_locks));
  EXPECT_FALSE(program.allocates(page));
  EXPECT_THAT(program.standard_error(), testing::HasSubstr("vnpu-runtime: "));
}

TEST_F(Allocation, ChargesManagedMemoryToTheChipThatItNames) {
  Program program(root);
  EXPECT_TRUE(program.run([] { return allocate(gib, hal::flag::make(1, Kind::svm)); }));
  EXPECT_EQ(program.sees_free(0), 8 * gib);
  EXPECT_EQ(program.sees_free(1), 3 * gib);
  program.run([] { return hal::halDeviceClose(1, nullptr); });
  EXPECT_EQ(program.sees_free(1), 4 * gib);
}

TEST_F(Allocation, TakesALimitAboveATebibyteForATebibyte) {
  given_limits("device 2 4398046511104 0\n");
  Program program(root);
  EXPECT_TRUE(program.allocates(gib));
  EXPECT_FALSE(program.allocates(1024 * gib));
  EXPECT_THAT(program.standard_error(), testing::HasSubstr("(1024 of 1048575 MiB in use)"));
}

TEST_F(DeviceReset, ReturnsThatDevicesBlocksOnly) {
  Program program(root);
  program.run([] {
    for (int block = 0; block < 1000; ++block) allocate(mib, hal::flag::make(block % 2, Kind::device));
    return 0;
  });
  EXPECT_EQ(program.run([] { return hal::halDeviceClose(0, nullptr); }), hal::ok);
  EXPECT_EQ(program.run([] { return fake::state().device_closes; }), 1);
  EXPECT_EQ(program.sees_free(0), 8 * gib);
  EXPECT_EQ(program.sees_free(1), 4 * gib - 500 * mib);
  EXPECT_EQ(program.run([] { return hal::drvMemDeviceClose(1); }), hal::ok);
  EXPECT_EQ(program.sees_free(1), 4 * gib);
}

TEST_F(DeviceReset, ReturnsNothingIfItFailsOrOnlyClosesTheHostsSide) {
  Program program(root);
  program.allocates(gib);
  program.meets_driver_failure();
  EXPECT_EQ(program.run([] { return hal::halDeviceClose(0, nullptr); }), hal::inner_error);
  program.run([] {
    hal::CloseOptions for_checkpoint{2};
    return hal::halDeviceClose(0, &for_checkpoint);
  });
  EXPECT_EQ(program.sees_free(), 7 * gib);
}

}  // namespace
}  // namespace vnpu::test
