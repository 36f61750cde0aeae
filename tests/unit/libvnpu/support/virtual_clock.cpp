#include "libvnpu/compute/clock.hpp"
#include "tests/unit/libvnpu/fake/fake_stack.hpp"

namespace vnpu::limiter {

void calibrate_clock() {}

Nanos now() { return fake::state().now; }

Nanos coarse_now() { return now() / (4 * millisecond) * (4 * millisecond); }

void sleep_until(Nanos time) {
  Nanos current_time = now();
  while (current_time < time && !fake::state().now.compare_exchange_weak(current_time, time)) {
  }
}

void sleep_on_word(const void* /*word*/, std::uint32_t /*seen*/, Nanos time) { sleep_until(time); }

void wake_sleepers_on(const void* /*word*/) {}

}  // namespace vnpu::limiter
