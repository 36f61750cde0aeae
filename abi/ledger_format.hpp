#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "abi/device_directory.hpp"
#include "abi/range_lock.hpp"

// This is version 1 of the memory ledger. Containers outlive upgrades of the host's programs, which read it,
// so the layout is fixed. A new layout needs a new magic number and a namespace of its own.
namespace vnpu::limiter::ledger_v1 {

inline constexpr std::uint64_t magic = 0x316d'656d'7570'6e76;  // The bytes spell "vnpumem1".
inline constexpr std::size_t max_processes = 1024;
inline constexpr std::uint64_t page_bytes = 4096;
inline constexpr std::uint64_t max_pages = (std::uint64_t{1} << 28) - 1;

// A share is one process's part of one device, in pages. It fits one word, so no kill can leave it half
// written.
struct Share {
  std::uint64_t used = 0;
  // The process may use this much without looking at the others, who may take the unused part back.
  std::uint64_t granted = 0;
  // The grant has been raised and not yet checked against the others.
  bool unchecked = false;

  // Every valid word starts with this tag. A ledger that was overwritten with zeros, ones or text lacks it,
  // so such damage is noticed.
  static constexpr std::uint64_t tag = 0x53;

  [[nodiscard]] constexpr std::uint64_t encode() const {
    return tag << 57 | std::uint64_t{unchecked} << 56 | granted << 28 | used;
  }

  [[nodiscard]] static constexpr std::optional<Share> decode(std::uint64_t word) {
    const Share share{word & max_pages, (word >> 28) & max_pages, ((word >> 56) & 1) != 0};
    if (word >> 57 != tag || share.used > share.granted) return std::nullopt;
    return share;
  }
};

struct Contents {
  SharedWord format;
  DeviceDirectory devices;
  std::array<SharedWord, max_devices> refusals;
  // The first index is the slot and the second the account, so that processes do not share cache lines.
  alignas(4096) std::array<std::array<SharedWord, max_devices>, max_processes> shares;
};
static_assert(offsetof(Contents, devices) == 8 && offsetof(Contents, refusals) == 520 &&
              offsetof(Contents, shares) == 4096 && sizeof(Contents) == 528384);

// A slot's process is alive while this range of the ledger is locked exclusively.
constexpr FileRange owner_lock(std::size_t slot) { return {static_cast<std::int64_t>(slot)}; }

}  // namespace vnpu::limiter::ledger_v1
