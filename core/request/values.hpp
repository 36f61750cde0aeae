#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.hpp"

namespace vnpu {

inline constexpr std::size_t max_value_bytes = 4096;

// A value as the user gave it, with the name of its variable or annotation for messages.
struct Setting {
  std::string name;
  std::string value;

  // The value without the quotes, spaces, line ends and full-width forms that come with typing it.
  [[nodiscard]] std::string tidy() const;
  [[nodiscard]] bool is_set() const { return !tidy().empty(); }
  [[nodiscard]] Error refuse(std::string_view cause, std::string_view fix) const;
};

struct DeviceSelection {
  enum Kind { none, listed, all, automatic, scheduled };

  Kind kind = none;
  std::vector<int> ids;  // For `listed`: ascending, each once, and either all chips or all slices.
  int count = 0;         // For `automatic`.

  [[nodiscard]] bool names_slices() const;
  bool operator==(const DeviceSelection&) const = default;
};

// An amount of memory: bytes, or a part of the device.
struct MemoryLimit {
  std::uint64_t bytes = 0;
  std::uint64_t millionths = 0;

  [[nodiscard]] std::uint64_t on_device(std::uint64_t device_bytes) const;
  bool operator==(const MemoryLimit&) const = default;
};

[[nodiscard]] DeviceSelection parse_devices(const Setting& setting);
[[nodiscard]] MemoryLimit parse_memory(const Setting& setting);
[[nodiscard]] int parse_compute(const Setting& setting);
[[nodiscard]] std::string parse_template(const Setting& setting);
[[nodiscard]] bool parse_flag(const Setting& setting);

// A Kubernetes quantity in bytes. There "8G" is decimal, and a bare number is bytes.
[[nodiscard]] std::uint64_t parse_quantity(const Setting& setting);

}  // namespace vnpu
