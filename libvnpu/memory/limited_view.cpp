#include "libvnpu/memory/limited_view.hpp"

#include <algorithm>

namespace vnpu::limiter {
namespace {

constexpr std::uint64_t kib = 1 << 10;
constexpr std::uint64_t mib = 1 << 20;

// In units of `unit` bytes.
Allowance narrow(const Allowance& allowance, std::uint64_t unit, std::uint64_t total, std::uint64_t free) {
  const std::uint64_t shown_total = std::min(total, allowance.total / unit);
  return {shown_total, std::min({free, allowance.left / unit, shown_total})};
}

}  // namespace

void show_allowance(const Allowance& allowance, hal::MemInfo& info) {
  const auto [total, free] = narrow(allowance, 1, info.total + info.huge_total, info.free + info.huge_free);
  // Frameworks read the sums. Huge pages come first, as they do in an allocation.
  info.huge_total = std::min(info.huge_total, total);
  info.total = total - info.huge_total;
  info.free = std::min(free - std::min({free, info.huge_free, info.huge_total}), info.total);
  info.huge_free = free - info.free;
  info.giant_total = std::min(info.giant_total, info.huge_total);
  info.giant_free = std::min(info.giant_free, info.huge_free);
}

void show_allowance(const Allowance& allowance, dcmi::HbmInfo& info) {
  const std::uint64_t chip_free = info.memory_size - std::min(info.memory_usage, info.memory_size);
  const auto [total, free] = narrow(allowance, mib, info.memory_size, chip_free);
  info.memory_size = total;
  info.memory_usage = total - free;
}

void show_allowance(const Allowance& allowance, dcmi::MemoryInfo& info) {
  const auto [total, free] = narrow(allowance, mib, info.memory_size, info.memory_available);
  if (total == info.memory_size && free == info.memory_available) return;
  info.memory_size = total;
  info.memory_available = free;
  info.utilization = total == 0 ? 0 : static_cast<std::uint32_t>((total - free) * 100 / total);
  if (info.hugepagesize == 0) return;
  info.hugepages_total = std::min(info.hugepages_total, total * kib / info.hugepagesize);
  info.hugepages_free = std::min(info.hugepages_free, free * kib / info.hugepagesize);
}

}  // namespace vnpu::limiter
