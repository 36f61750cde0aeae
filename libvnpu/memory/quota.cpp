#include "libvnpu/memory/quota.hpp"

#include <algorithm>
#include <cinttypes>

namespace vnpu::limiter {

Fault Quota::open_device(std::uint32_t physical_id, Device& device) {
  if (!limits_) limits_ = Limits::read(paths_.limits);
  if (!limits_) return Fault::limits_unreadable;
  device.limit = limits_->of(physical_id);
  if (device.limit.memory_bytes == 0) return Fault::none;
  const Fault fault = ledger_.attach(paths_);
  return fault != Fault::none ? fault : ledger_.open_account(device.limit, device.account);
}

std::optional<std::uint8_t> Quota::bind(std::uint32_t logic_id, std::uint32_t physical_id) {
  const Locked locked(mutex_);
  Device device;
  const Fault fault =
      logic_id < bindings_.size() ? open_device(physical_id, device) : Fault::too_many_devices;
  if (fault != Fault::none) {
    report(fault);
    return std::nullopt;
  }
  const auto account =
      device.limit.memory_bytes == 0 ? unlimited : static_cast<std::uint8_t>(device.account.index);
  if (account != unlimited) devices_[account] = device;
  bindings_[logic_id].store(account + 1, std::memory_order_release);
  return account;
}

bool Quota::reserve_more(std::uint8_t account, std::uint64_t pages) {
  const Locked locked(mutex_);
  // Another thread may have raised the grant while this one waited.
  if (ledger_.reserve_granted(account, pages)) return true;
  const Device& device = devices_[account];
  const Ledger::Answer answer = ledger_.reserve(device.account, pages);
  if (answer == Ledger::Answer::granted) return true;
  ledger_.count_refusal(device.account);
  if (answer == Ledger::Answer::damaged) {
    report(Fault::ledger_damaged);
  } else {
    report_refusal(device, pages);
  }
  return false;
}

Allowance Quota::allowance(std::uint32_t physical_id) {
  const Locked locked(mutex_);
  Device device;
  const Fault fault = open_device(physical_id, device);
  if (fault == Fault::none && device.limit.memory_bytes == 0) return {};
  const auto used = fault == Fault::none ? ledger_.used_pages(device.account) : std::nullopt;
  const std::uint64_t total = device.limit.memory_bytes != 0 ? device.limit.memory_bytes : UINT64_MAX;
  if (used) return {total, total - std::min(total, *used * ledger_v1::page_bytes)};
  report(fault != Fault::none ? fault : Fault::ledger_damaged);
  return {total, 0};
}

void Quota::report(Fault fault) {
  if (fault_reported_.exchange(true)) return;
  print_notice("vnpu-runtime: NPU memory is refused, since the container's limit cannot be applied: %s",
               describe(fault));
}

void Quota::report_refusal(const Device& device, std::uint64_t pages) {
  if (refusal_reported_.exchange(true)) return;
  constexpr std::uint64_t pages_per_mib = (1 << 20) / ledger_v1::page_bytes;
  const std::uint64_t used = ledger_.used_pages(device.account).value_or(device.account.limit_pages);
  print_notice("vnpu-runtime: cannot allocate %" PRIu64 " MiB on NPU %" PRIu32
               ": the container's memory limit ran out, not the chip (%" PRIu64 " of %" PRIu64
               " MiB in use); use less, or raise ASCEND_VNPU_MEMORY",
               (pages + pages_per_mib - 1) / pages_per_mib, device.limit.device, used / pages_per_mib,
               device.limit.memory_bytes >> 20);
}

// Device memory is not inherited, so the child starts with none, in a slot of its own.
void Quota::after_fork_in_child() {
  ledger_.forget();
  for (auto& binding : bindings_) binding.store(0, std::memory_order_relaxed);
  refusal_reported_ = false;
  fault_reported_ = false;
  mutex_.renew();
}

}  // namespace vnpu::limiter
