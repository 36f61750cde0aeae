#pragma once

#include <cstdint>

namespace vnpu::limiter {

// On the monotonic clock, which all processes of a container share.
using Nanos = std::int64_t;
inline constexpr Nanos microsecond = 1000;
inline constexpr Nanos millisecond = 1000 * microsecond;
inline constexpr Nanos second = 1000 * millisecond;

[[nodiscard]] Nanos now();

// Up to a scheduler tick behind, and cheap enough for every launch.
[[nodiscard]] Nanos coarse_now();

void sleep_until(Nanos time);

}  // namespace vnpu::limiter
