#include "core/sharing/chip_time.hpp"

#include <fcntl.h>

#include <algorithm>
#include <chrono>

#include "abi/sharing_format.hpp"
#include "core/base/unique_fd.hpp"
#include "core/sharing/paths.hpp"

namespace vnpu {

std::optional<ChipTime> read_chip_time_from(int page, std::int64_t now_ns) {
  constexpr std::int64_t whole_periods = 3;
  sharing_v1::Page<sharing_v1::PlainWord> copy{};
  if (::pread(page, &copy, sizeof copy, 0) != sizeof copy) return std::nullopt;
  const auto& [used, waited, recent] = copy.totals;
  if (copy.presence.format != sharing_v1::page_magic || used < 0 || waited < 0) return std::nullopt;

  const std::int64_t this_period = now_ns / sharing_v1::period_ns;
  double recent_ns = 0;
  for (const std::int64_t word : recent) {
    if (word >> 32 >= this_period - whole_periods && word >> 32 <= this_period)
      recent_ns += 1e3 * static_cast<double>(word & 0xffff'ffff);
  }
  const auto window_ns = static_cast<double>(now_ns - (this_period - whole_periods) * sharing_v1::period_ns);
  return ChipTime{.used_seconds = static_cast<double>(used) / 1e9,
                  .waited_seconds = static_cast<double>(waited) / 1e9,
                  .recent_percent = std::min(100 * recent_ns / window_ns, 100.0)};
}

std::optional<ChipTime> read_chip_time(int device, const std::string& lease_id) {
  const UniqueFd page(::open(slot_link(device, lease_id).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
  return read_chip_time_from(page.get(), now.count());
}

}  // namespace vnpu
