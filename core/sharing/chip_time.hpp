#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace vnpu {

// This is a container's own account of one chip's time.
struct ChipTime {
  // These two count from the container's start. Waits for its own cap are not included.
  double used_seconds = 0;
  double waited_seconds = 0;
  // This is its part of the last two seconds or so, from 0 to 100.
  double recent_percent = 0;
};

// Returns nothing if the lease has no slot on the device, or if the container has damaged its page.
[[nodiscard]] std::optional<ChipTime> read_chip_time(int device, const std::string& lease_id);

// Does the same for an open page, at a time of the monotonic clock.
[[nodiscard]] std::optional<ChipTime> read_chip_time_from(int page, std::int64_t now_ns);

}  // namespace vnpu
