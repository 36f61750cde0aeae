#include <sys/wait.h>
#include <unistd.h>

#include <vector>

#include "abi/dcmi.hpp"
#include "abi/hal.hpp"
#include "tests/unit/sim/on_host/device_test.hpp"

namespace vnpu::cann {
namespace {

using SizesAndFlags = std::vector<std::pair<std::uint64_t, std::uint64_t>>;
SizesAndFlags hal_requests;
int seen_rt_mallocs = 0;

}  // namespace
}  // namespace vnpu::cann

// The program stands where a preloaded library would.
extern "C" vnpu::hal::Status vnpu::hal::halMemAlloc(void** address, std::uint64_t size, std::uint64_t flag) {
  cann::hal_requests.emplace_back(size, flag);
  return cann::next(halMemAlloc, __func__)(address, size, flag);
}

extern "C" vnpu::cann::Status vnpu::cann::rtMalloc(void** address, std::uint64_t size, std::uint32_t type,
                                                   std::uint16_t module) {
  ++seen_rt_mallocs;
  return next(rtMalloc, __func__)(address, size, type, module);
}

namespace vnpu::cann {
namespace {

constexpr std::uint64_t mib = 1 << 20;

std::uint64_t free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  EXPECT_EQ(aclrtGetMemInfo(memory_hbm, &free, &total), ok);
  return free;
}

class Memory : public DeviceTest {
 protected:
  void SetUp() override {
    DeviceTest::SetUp();
    idle_free_ = free_bytes();
    hal_requests.clear();
    seen_rt_mallocs = 0;
  }
  [[nodiscard]] std::uint64_t used() const { return idle_free_ - free_bytes(); }

  void* block = nullptr;

 private:
  std::uint64_t idle_free_ = 0;
};

TEST_F(Memory, RequestsReachTheHalPaddedAndWithTheirPageSize) {
  ASSERT_EQ(aclrtMalloc(&block, 2 * mib, huge_first), ok);
  ASSERT_EQ(aclrtMallocAlign32(&block, 1, huge_first), ok);
  ASSERT_EQ(aclrtMallocCached(&block, 1, huge_only), ok);
  ASSERT_EQ(aclrtMalloc(&block, 64, giant_only), ok);
  ASSERT_EQ(aclrtMallocHost(&block, 64), ok);
  EXPECT_EQ(hal_requests, (SizesAndFlags{{2 * mib + 32, 0x2100000000924401},
                                         {32, 0x2100000000904401},
                                         {64, 0x2100000000924001},
                                         {64, 0x2100000080904401},
                                         {64, 0x2100000000904800}}));
  EXPECT_EQ(used(), 4 * mib + 4096 + 2 * mib + 1024 * mib);
  EXPECT_EQ(aclrtMalloc(&block, 0, huge_first), acl_invalid_parameter);
}

TEST_F(Memory, ARefusalIsRetriedAndOnlyTheOlderLayoutShowsTheRuntimeCall) {
  EXPECT_EQ(aclrtMalloc(&block, 65536 * mib, huge_first), out_of_memory);
  EXPECT_EQ(hal_requests.size(), is_cann_92() ? 4U : 2U);
  EXPECT_EQ(seen_rt_mallocs, is_cann_92() ? 0 : 1);
}

TEST_F(Memory, PhysicalPagesGoWithTheLastReference) {
  const PhysicalMemProp prop{.attribute = memory_hbm_huge, .device = 1, .location = Location::device};
  MemHandle handle = nullptr;
  ASSERT_EQ(aclrtMallocPhysical(&handle, 8 * mib, &prop, 0), ok);
  ASSERT_EQ(aclrtReserveMemAddress(&block, 8 * mib, 0, nullptr, 0), ok);
  ASSERT_EQ(aclrtMapMem(block, 8 * mib, 0, handle, 0), ok);
  ASSERT_EQ(aclrtFreePhysical(handle), ok);
  ASSERT_EQ(aclrtMemRetainAllocationHandle(block, &handle), ok);
  ASSERT_EQ(aclrtUnmapMem(block), ok);
  EXPECT_EQ(used(), 8 * mib);
  ASSERT_EQ(aclrtFreePhysical(handle), ok);
  EXPECT_EQ(used(), 0U);
  EXPECT_EQ(aclrtFreePhysical(handle), invalid_parameter);
}

TEST_F(Memory, TheLastResetDropsTheBlocks) {
  ASSERT_EQ(aclrtSetDevice(1), ok);
  ASSERT_EQ(aclrtMallocAlign32(&block, 8 * mib, huge_first), ok);
  ASSERT_EQ(aclrtResetDevice(1), ok);
  EXPECT_EQ(used(), 8 * mib);
  ASSERT_EQ(aclrtResetDevice(1), ok);
  EXPECT_EQ(aclrtMalloc(&block, 1, huge_first), no_context);
  ASSERT_EQ(aclrtSetDevice(1), ok);
  EXPECT_EQ(used(), 0U);
  EXPECT_EQ(aclrtFree(block), invalid_parameter);
}

TEST_F(Memory, AForkedChildOwnsOnlyWhatItAllocates) {
  ASSERT_EQ(aclrtMallocAlign32(&block, 8 * mib, huge_first), ok);
  const pid_t child = ::fork();
  if (child == 0) ::_exit(aclrtFree(block) != ok && aclrtMalloc(&block, 64 * mib, huge_first) == ok ? 0 : 1);
  int status = -1;
  ::waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(used(), 8 * mib);
}

TEST_F(Memory, DcmiListsTheProcess) {
  ASSERT_EQ(aclrtMallocAlign32(&block, 8 * mib, huge_first), ok);
  ASSERT_EQ(dcmi::dcmi_init(), dcmi::kOk);
  dcmi::ProcMemInfo processes[dcmi::kMaxProcesses];
  int count = 0;
  ASSERT_EQ(dcmi::dcmi_get_device_resource_info(1, 0, processes, &count), dcmi::kOk);
  ASSERT_EQ(count, 1);
  EXPECT_EQ(processes[0].proc_id, ::getpid());
  EXPECT_EQ(processes[0].proc_mem_usage, 8 * mib);
  int one_card[1];
  EXPECT_EQ(dcmi::dcmi_get_card_list(&count, one_card, 1), dcmi::kInvalidParameter);
}

}  // namespace
}  // namespace vnpu::cann
