#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "abi/dcmi.hpp"
#include "abi/device_directory.hpp"

namespace vnpu::limiter {

// A limit of zero means that there is none.
struct DeviceLimit {
  std::uint32_t device = 0;  // This is a physical id or a slice id.
  std::uint64_t memory_bytes = 0;
  std::uint32_t compute_percent = 0;
  bool set_by_scheduler = false;

  bool operator==(const DeviceLimit&) const = default;
};

// A privileged container can use chips that it did not ask for. On those chips, its smallest limits apply.
[[nodiscard]] constexpr DeviceLimit smallest_limits(std::span<const DeviceLimit> limits) {
  const auto stricter = [](auto one, auto other) {
    return one == 0 || other == 0 ? std::max(one, other) : std::min(one, other);
  };
  DeviceLimit smallest;
  for (const DeviceLimit& limit : limits) {
    smallest.memory_bytes = stricter(smallest.memory_bytes, limit.memory_bytes);
    smallest.compute_percent = stricter(smallest.compute_percent, limit.compute_percent);
    smallest.set_by_scheduler |= limit.set_by_scheduler;
  }
  return smallest;
}

}  // namespace vnpu::limiter

// This is version 1 of the live limits page, which the host writes in place and containers map read-only.
// Containers outlive upgrades of the host's programs, so a new layout needs a new magic number.
//
// The page holds two banks of limits, and the generation selects the one that is in force. The host fills the
// other bank and then raises the generation. A writer that is killed has therefore changed everything or
// nothing, and readers never wait for it.
namespace vnpu::limiter::live_limits_v1 {

inline constexpr std::uint64_t magic = 0x316d'696c'7570'6e76;  // The bytes spell "vnpulim1".

// A word of a bank holds the memory limit in its low bits, and the compute cap and a flag above it.
inline constexpr unsigned percent_shift = 48;
inline constexpr unsigned scheduler_shift = 56;
inline constexpr std::uint64_t max_memory_bytes = (std::uint64_t{1} << percent_shift) - 1;

// The last entry of a bank applies to every device that the page does not list.
inline constexpr std::size_t unlisted_entry = max_devices;
using Bank = std::array<SharedWord, max_devices + 1>;

struct Page {
  std::uint64_t format = 0;
  SharedWord generation = 0;
  // The list of devices never changes.
  std::uint64_t device_count = 0;
  std::array<std::uint32_t, max_devices> devices{};
  std::array<Bank, 2> banks{};

  [[nodiscard]] bool is_sound() const {
    return format == magic && device_count >= 1 && device_count <= max_devices;
  }

  [[nodiscard]] std::size_t entry_of(std::uint32_t device) const {
    for (std::size_t entry = 0; entry < device_count; ++entry) {
      if (devices[entry] == device) return entry;
    }
    // Inside a slice of an older chip, the driver reports the physical id of the slice's chip.
    for (std::size_t entry = 0; entry < device_count; ++entry) {
      if (dcmi::is_vdev_of_chip(devices[entry], device)) return entry;
    }
    return unlisted_entry;
  }

  // The result names the device as the page lists it.
  [[nodiscard]] DeviceLimit read(std::size_t entry, std::uint32_t device) const {
    std::uint64_t seen = 0;
    std::uint64_t word = 0;
    // The host may have started to refill the bank if the generation has moved on in the meantime.
    do {
      seen = generation.load(std::memory_order_acquire);
      word = banks[seen % 2][entry].load(std::memory_order_acquire);
    } while (generation.load(std::memory_order_relaxed) != seen);
    return {.device = entry == unlisted_entry ? device : devices[entry],
            .memory_bytes = word & max_memory_bytes,
            .compute_percent = static_cast<std::uint8_t>(word >> percent_shift),
            .set_by_scheduler = ((word >> scheduler_shift) & 1) != 0};
  }

  // The limits must be in the order of the page's devices.
  void fill_bank(std::size_t bank, std::span<const DeviceLimit> limits) {
    const auto encode = [](const DeviceLimit& limit) {
      return std::min(limit.memory_bytes, max_memory_bytes) |
             std::uint64_t{limit.compute_percent} << percent_shift |
             std::uint64_t{limit.set_by_scheduler} << scheduler_shift;
    };
    for (std::size_t entry = 0; entry < limits.size(); ++entry) banks[bank][entry] = encode(limits[entry]);
    banks[bank][unlisted_entry] = encode(smallest_limits(limits));
  }

  // There must be at most max_devices limits.
  void initialise(std::span<const DeviceLimit> limits) {
    format = magic;
    device_count = limits.size();
    std::ranges::transform(limits, devices.begin(), &DeviceLimit::device);
    fill_bank(0, limits);
  }
};
static_assert(offsetof(Page, generation) == 8 && offsetof(Page, devices) == 24 &&
              offsetof(Page, banks) == 280 && sizeof(Page) == 1320);

}  // namespace vnpu::limiter::live_limits_v1
