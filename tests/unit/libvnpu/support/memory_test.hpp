#pragma once

#include <gmock/gmock.h>

#include "abi/hal.hpp"
#include "tests/unit/libvnpu/fake/fake_stack.hpp"
#include "tests/unit/libvnpu/support/container.hpp"

namespace vnpu::test {

inline constexpr std::uint64_t page = 4096;
inline constexpr std::uint64_t mib = 1 << 20;
inline constexpr std::uint64_t gib = 1 << 30;

// Null if refused.
inline void* allocate(std::uint64_t bytes, std::uint64_t flag = hal::flag::make(0, hal::flag::Kind::device)) {
  void* address = nullptr;
  return hal::halMemAlloc(&address, bytes, flag) == hal::ok ? address : nullptr;
}

inline hal::MemInfo memory_info(std::uint32_t device = 0, std::uint32_t type = hal::info_hbm) {
  hal::MemInfo info{};
  hal::halMemGetInfo(device, type, &info);
  return info;
}

// The same from the test's side. Addresses and handles are good in their own process only.
class Program : public Process {
 public:
  using Process::Process;

  void* allocates(std::uint64_t bytes, std::uint32_t device = 0) {
    return run([=] { return allocate(bytes, hal::flag::make(device, hal::flag::Kind::device)); });
  }
  hal::Status frees(void* address) {
    return run([=] { return hal::halMemFree(address); });
  }
  std::uint64_t sees_total(std::uint32_t device = 0) {
    return run([=] { return memory_info(device).total + memory_info(device).huge_total; });
  }
  std::uint64_t sees_free(std::uint32_t device = 0) {
    return run([=] { return memory_info(device).free + memory_info(device).huge_free; });
  }
  void meets_driver_failure() {
    run([] { return fake::state().next_failure = hal::inner_error; });
  }
};

// 8 GiB of logic device 0 and 4 GiB of logic device 1.
class MemoryTest : public ContainerTest {
 protected:
  void SetUp() override {
    ContainerTest::SetUp();
    if (!root.empty()) given_limits("device 2 8589934592 0\ndevice 5 4294967296 0\n");
  }
};

}  // namespace vnpu::test
