#include "cli/monitor/enforcer.hpp"

#include <sys/syscall.h>

#include <algorithm>
#include <csignal>

#include "cli/observe/processes.hpp"
#include "cli/view/table.hpp"
#include "core/base/log.hpp"
#include "core/base/text.hpp"
#include "core/driver/ids.hpp"

namespace vnpu {
namespace {

// One reading can catch memory that the driver has not taken back yet, or a pid that has changed hands.
constexpr int readings_before_kill = 3;

// Older C libraries lack the names. The numbers are the same on x86-64 and arm64.
constexpr long pidfd_send_signal_call = 424;
constexpr long pidfd_open_call = 434;

void announce(const Holding& holding, const std::string& event) {
  log(LogLevel::warning, holding.lease.container, event);
  print_warning(fmt::format("{} {}", holding.title(), event));
}

}  // namespace

bool kill_verified(const Process& process) {
  // Opened before the check, the descriptor cannot come to mean a later process. Linux has it from 5.3 on.
  const UniqueFd handle(static_cast<int>(::syscall(pidfd_open_call, process.pid, 0)));
  if (process.pid <= 1 || !runs_here(process)) return false;
  return (handle ? ::syscall(pidfd_send_signal_call, handle.get(), SIGKILL, nullptr, 0)
                 : ::kill(process.pid, SIGKILL)) == 0;
}

int Enforcer::check_memory(const Holding& holding, int readings_over) {
  const auto device = std::ranges::find_if(holding.devices, &DeviceHolding::is_over_limit);
  if (device == holding.devices.end()) {
    // A reading that lacks the driver's count is no proof that the container is back within its limit.
    const bool counted = std::ranges::all_of(
        holding.devices, [](const DeviceHolding& one) { return one.driver_bytes.has_value(); });
    return counted ? 0 : readings_over;
  }
  if (++readings_over == 1) {
    const ChipTotal total = device->chip_total();
    announce(holding,
             fmt::format("uses {} of chip {}, above its limit of {}", rounded_bytes(total.driver_bytes),
                         chip_of(device->granted.id), format_bytes(total.limit_bytes)));
  }
  if (may_kill_ && readings_over >= readings_before_kill && kill_verified(holding.lease.holder.process)) {
    ++kills_;
    announce(holding, "was killed for staying above its limit");
  }
  return readings_over;
}

void Enforcer::review(const Survey& survey) {
  std::map<std::string, History> histories;
  for (const Holding& holding : survey.holdings) {
    const History before = histories_[holding.lease.id];
    const History now{check_memory(holding, before.readings_over),
                      holding.preloads_limiter.value_or(before.preloads_limiter), holding.files_hang};
    if (before.preloads_limiter && !now.preloads_limiter)
      announce(holding,
               "has changed its /etc/ld.so.preload, so its new processes are not limited; restart it");
    if (!before.files_hang && now.files_hang)
      announce(holding,
               "has a file system that does not answer, so only the driver's count of its memory is known");
    histories[holding.lease.id] = now;
  }
  histories_ = std::move(histories);
}

}  // namespace vnpu
