#pragma once

#include <cstdint>

#include "core/values/setting.hpp"

namespace vnpu {

// An amount of memory: bytes, or a part of the device.
struct MemoryLimit {
  std::uint64_t bytes = 0;
  std::uint64_t millionths = 0;

  [[nodiscard]] std::uint64_t on_device(std::uint64_t device_bytes) const;
  // Whether it is at most the other on every device. Bytes and parts cannot be compared.
  [[nodiscard]] bool is_within(const MemoryLimit& other) const {
    return bytes <= other.bytes && millionths <= other.millionths;
  }
  bool operator==(const MemoryLimit&) const = default;
};

[[nodiscard]] MemoryLimit parse_memory(const Setting& setting);
[[nodiscard]] int parse_compute(const Setting& setting);
[[nodiscard]] int parse_weight(const Setting& setting);

// A Kubernetes quantity in bytes. There "8G" is decimal, and a bare number is bytes.
[[nodiscard]] std::uint64_t parse_quantity(const Setting& setting);

}  // namespace vnpu
