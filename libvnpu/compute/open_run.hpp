#pragma once

#include <atomic>
#include <cstdint>

#include "libvnpu/compute/clock.hpp"

namespace vnpu::limiter {

// These are the places left in a run of kernels that has been paid for. Any thread may join without a lock.
// The last place, which ends the run, and all other calls belong to the thread that holds the stream's meter.
class OpenRun {
 public:
  [[nodiscard]] bool join() {
    std::uint32_t left = left_.load(std::memory_order_relaxed);
    // Even the coarse clock costs as much as all the rest, so only every fourth kernel looks at it.
    if (left <= 1 || (left % 4 == 0 && is_slow())) return false;
    return left_.compare_exchange_strong(left, left - 1, std::memory_order_relaxed);
  }

  // A run that outlasts its time is cut short, because its kernels may have grown, with a wait after each.
  [[nodiscard]] bool is_slow() const { return coarse_now() > deadline_.load(std::memory_order_relaxed); }
  void allow_time(Nanos time) { deadline_.store(coarse_now() + time, std::memory_order_relaxed); }

  void offer(std::uint32_t places) { left_.store(places, std::memory_order_relaxed); }
  [[nodiscard]] std::uint32_t withdraw() { return left_.exchange(0); }

 private:
  std::atomic<std::uint32_t> left_ = 0;
  std::atomic<Nanos> deadline_ = 0;
};

}  // namespace vnpu::limiter
