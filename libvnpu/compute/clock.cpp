#include "libvnpu/compute/clock.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <climits>
#include <ctime>

#include "libvnpu/common/file.hpp"

namespace vnpu::limiter {
namespace {

constinit std::atomic<Nanos> namespace_offset = 0;

Nanos read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * second + time.tv_nsec - namespace_offset.load(std::memory_order_relaxed);
}

timespec as_local_time(Nanos time) {
  time += namespace_offset.load(std::memory_order_relaxed);
  return {.tv_sec = time / second, .tv_nsec = time % second};
}

}  // namespace

// The file's first line is "monotonic SECONDS NANOSECONDS". Kernels without time namespaces have no such
// file.
void calibrate_clock() {
  const File file("/proc/self/timens_offsets", O_RDONLY);
  std::array<char, 128> text{};
  if (syscall(SYS_read, file.fd(), text.data(), text.size() - 1) <= 0) return;
  const char* next = text.data();
  std::array<Nanos, 2> parts{};
  for (Nanos& part : parts) {
    while (*next != ' ' && *next != '\0') ++next;
    while (*next == ' ') ++next;
    next = std::from_chars(next, &text.back(), part).ptr;
  }
  namespace_offset = parts[0] * second + parts[1];
}

Nanos now() { return read_clock(CLOCK_MONOTONIC); }

Nanos coarse_now() { return read_clock(CLOCK_MONOTONIC_COARSE); }

void sleep_until(Nanos time) {
  const timespec end = as_local_time(time);
  // libc's wrapper is a cancellation point, and the caller holds a lock.
  while (syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, TIMER_ABSTIME, &end, nullptr) != 0 && errno == EINTR) {
  }
}

void sleep_on_word(const void* word, std::uint32_t seen, Nanos time) {
  const timespec end = as_local_time(time);
  const long result =
      syscall(SYS_futex, word, FUTEX_WAIT_BITSET, seen, &end, nullptr, FUTEX_BITSET_MATCH_ANY);
  if (result != 0 && errno != EAGAIN && errno != ETIMEDOUT && errno != EINTR) sleep_until(time);
}

void wake_sleepers_on(const void* word) { syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX); }

}  // namespace vnpu::limiter
