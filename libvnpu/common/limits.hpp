#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "abi/live_limits_format.hpp"

namespace vnpu::limiter {

// This class reads the limits file that abi/container_layout.hpp describes.
class Limits {
 public:
  // Returns nothing unless the text is exactly in the format, with at least one device.
  [[nodiscard]] static std::optional<Limits> parse(std::string_view text);
  [[nodiscard]] static std::optional<Limits> read(const char* path);

  // A device without a line gets the smallest limits of the others (see smallest_limits).
  [[nodiscard]] DeviceLimit of(std::uint32_t device) const;

  [[nodiscard]] std::span<const DeviceLimit> lines() const { return {lines_.data(), count_}; }

 private:
  std::array<DeviceLimit, max_devices> lines_{};
  std::size_t count_ = 0;
};

}  // namespace vnpu::limiter
