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

void Enforcer::review(const Survey& survey) {
  std::map<std::string, int> still_over;
  for (const Holding& holding : survey.holdings) {
    const auto device = std::ranges::find_if(holding.devices, &DeviceHolding::is_over_limit);
    if (device == holding.devices.end()) continue;
    const int readings = still_over[holding.lease.id] = readings_over_[holding.lease.id] + 1;
    if (readings == 1) {
      announce(holding, fmt::format("uses {} of chip {}, above its limit of {}",
                                    rounded_bytes(device->driver_bytes.value_or(0)),
                                    chip_of(device->granted.id), format_bytes(device->granted.memory_limit)));
    }
    if (may_kill_ && readings >= readings_before_kill && kill_verified(holding.lease.holder.process)) {
      ++kills_;
      announce(holding, "was killed for staying above its limit");
    }
  }
  readings_over_ = std::move(still_over);
}

}  // namespace vnpu
