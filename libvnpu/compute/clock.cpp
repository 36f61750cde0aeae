#include "libvnpu/compute/clock.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>

namespace vnpu::limiter {
namespace {

Nanos read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * second + time.tv_nsec;
}

}  // namespace

Nanos now() { return read_clock(CLOCK_MONOTONIC); }

Nanos coarse_now() { return read_clock(CLOCK_MONOTONIC_COARSE); }

void sleep_until(Nanos time) {
  const timespec end{.tv_sec = time / second, .tv_nsec = time % second};
  // Not libc's wrapper, which is a cancellation point: the caller holds a lock.
  while (syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, TIMER_ABSTIME, &end, nullptr) != 0 && errno == EINTR) {
  }
}

}  // namespace vnpu::limiter
