#pragma once

#include <cstdint>

namespace vnpu::limiter {

// Times are on the host's monotonic clock, so that containers can compare them.
using Nanos = std::int64_t;
inline constexpr Nanos microsecond = 1000;
inline constexpr Nanos millisecond = 1000 * microsecond;
inline constexpr Nanos second = 1000 * millisecond;

struct Interval {
  Nanos begin = 0;
  Nanos end = 0;

  [[nodiscard]] Nanos length() const { return end - begin; }
};

// Finds out how far the process's time namespace has moved its clock. Call it before the first reading.
void calibrate_clock();

[[nodiscard]] Nanos now();

// This clock is up to a scheduler tick behind, and cheap enough for every launch.
[[nodiscard]] Nanos coarse_now();

void sleep_until(Nanos time);

// Sleeps until the time, or until somebody wakes this shared word. It returns at once if the word's value is
// not `seen`. Only the kernel reads the word, so the file behind it may be truncated.
void sleep_on_word(const void* word, std::uint32_t seen, Nanos time);
void wake_sleepers_on(const void* word);

}  // namespace vnpu::limiter
