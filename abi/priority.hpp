#pragma once

#include <cstdint>

namespace vnpu {

// Which container's work goes first on a shared chip. The numbers are part of the shared formats.
enum class Priority : std::uint8_t { low = 0, normal = 1, high = 2 };

// A container's part of a busy chip is its weight over the sum of the weights, as with cgroup's cpu.weight.
inline constexpr int default_weight = 100;
inline constexpr int max_weight = 10'000;

}  // namespace vnpu
