#include "libvnpu/memory/limited_view.hpp"

#include <algorithm>
#include <array>

namespace vnpu::limiter {
namespace {

constexpr std::uint64_t kib = 1 << 10;
constexpr std::uint64_t mib = 1 << 20;

// The figures and the result are in units of `unit` bytes.
Allowance narrow(const Allowance& allowance, std::uint64_t unit, std::uint64_t total, std::uint64_t free) {
  const std::uint64_t shown_total = std::min(total, allowance.total / unit);
  return {shown_total, std::min({free, allowance.left / unit, shown_total})};
}

std::uint32_t percent_in_use(std::uint64_t total, std::uint64_t free) {
  return total == 0 ? 0 : static_cast<std::uint32_t>((total - free) * 100 / total);
}

template <typename Size>
void narrow_total_and_used(const Allowance& allowance, std::uint64_t unit, Size& total, Size& used) {
  const Allowance shown = narrow(allowance, unit, total, total - std::min(used, total));
  total = static_cast<Size>(shown.total);
  used = static_cast<Size>(shown.total - shown.left);
}

// Returns whether the limit changed the figures.
template <typename DdrInfo>
bool narrow_ddr(const Allowance& allowance, std::uint64_t unit, DdrInfo& info) {
  const auto [total, free] = narrow(allowance, unit, info.memory_size, info.memory_available);
  if (allowance.left == UINT64_MAX || (total == info.memory_size && free == info.memory_available))
    return false;
  info.memory_size = total;
  info.memory_available = free;
  if (info.hugepagesize == 0) return true;
  info.hugepages_total = std::min(info.hugepages_total, total * (unit / kib) / info.hugepagesize);
  info.hugepages_free = std::min(info.hugepages_free, free * (unit / kib) / info.hugepagesize);
  return true;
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
  narrow_total_and_used(allowance, mib, info.memory_size, info.memory_usage);
}

void show_allowance(const Allowance& allowance, dcmi::MemoryInfo& info) {
  if (narrow_ddr(allowance, mib, info))
    info.utilization = percent_in_use(info.memory_size, info.memory_available);
}

void show_allowance(const Allowance& allowance, dsmi::HbmInfo& info) {
  // On A2 and A3 chips, DCMI takes a total of exactly these sizes for a slice, and adds up to 2 GiB to both
  // the total and the use. A total that is 1 MiB smaller is much nearer to the truth.
  constexpr std::array<std::uint64_t, 5> padded_mib{7168, 7680, 14336, 15360, 30720};
  const std::uint64_t chip_size = info.memory_size;
  narrow_total_and_used(allowance, kib, info.memory_size, info.memory_usage);
  if (info.memory_size == chip_size || std::ranges::count(padded_mib, info.memory_size / (mib / kib)) == 0)
    return;
  info.memory_size -= mib / kib;
  info.memory_usage = std::min(info.memory_usage, info.memory_size);
}

void show_allowance(const Allowance& allowance, dsmi::HbmSizes& info) {
  narrow_total_and_used(allowance, kib, info.total, info.used);
}

void show_allowance(const Allowance& allowance, dsmi::MemoryInfo& info) {
  if (allowance.left == UINT64_MAX) return;
  // The unit depends on the chip. No device has less than 1 GiB or as much as 1 TiB, so the size tells it.
  const std::uint64_t unit = info.memory_size < mib ? mib : kib;
  const std::uint64_t chip_free = info.memory_size * (100 - std::min(info.utilization, 100U)) / 100;
  const auto [total, free] = narrow(allowance, unit, info.memory_size, chip_free);
  info.memory_size = total;
  info.utilization = percent_in_use(total, free);
}

void show_allowance(const Allowance& allowance, dsmi::MemoryInfoV2& info) {
  narrow_ddr(allowance, kib, info);
}

void show_allowance(const Allowance& allowance, PercentInUse& info) {
  if (allowance.total != UINT64_MAX) info.percent = percent_in_use(allowance.total, allowance.left);
}

}  // namespace vnpu::limiter
