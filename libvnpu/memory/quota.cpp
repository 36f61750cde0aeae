#include "libvnpu/memory/quota.hpp"

#include <algorithm>
#include <cinttypes>

namespace vnpu::limiter {

namespace {

// A limit that has been lifted while the process runs leaves the device in the ledger, with the largest
// limit.
Account account_with_limit(std::size_t index, const DeviceLimit& limit) {
  const std::uint64_t bytes = limit.memory_bytes != 0 ? limit.memory_bytes : UINT64_MAX;
  return {index, std::min(bytes / ledger_v1::page_bytes, ledger_v1::max_pages)};
}

}  // namespace

Fault Quota::open_account(std::uint32_t device, std::size_t& account) {
  const Fault fault = ledger_.attach(paths_);
  return fault != Fault::none ? fault : ledger_.open_account(device, account);
}

std::optional<std::uint8_t> Quota::bind(std::uint32_t logic_id, std::uint32_t physical_id) {
  const Locked locked(mutex_);
  LiveLimit limit;
  std::size_t account = unlimited;
  Fault fault = logic_id < bindings_.size() ? limits_.find(physical_id, limit) : Fault::too_many_devices;
  // A device without a limit is counted too if the host can give it one later.
  if (fault == Fault::none && (limits_.can_change() || limit.current().memory_bytes != 0))
    fault = open_account(limit.current().device, account);
  if (fault != Fault::none) {
    report(fault);
    return std::nullopt;
  }
  // Another thread may have bound the device while this one waited, and reads its limit without the lock.
  if (account != unlimited && devices_[account].limit == LiveLimit()) devices_[account].limit = limit;
  bindings_[logic_id].store(static_cast<std::uint8_t>(account + 1), std::memory_order_release);
  return static_cast<std::uint8_t>(account);
}

bool Quota::reserve_more(std::uint8_t account, std::uint64_t pages) {
  const Locked locked(mutex_);
  // Another thread may have raised the grant while this one waited.
  if (reserve_within_grant(account, pages)) return true;
  const Ledger::Answer answer = reserve_under_current_limit(account, pages);
  if (answer == Ledger::Answer::granted) return true;
  ledger_.count_refusal(account);
  if (answer == Ledger::Answer::over_limit) {
    report_refusal(account, pages);
  } else {
    report(answer == Ledger::Answer::damaged ? Fault::ledger_damaged : Fault::no_free_descriptor);
  }
  return false;
}

Ledger::Answer Quota::reserve_under_current_limit(std::uint8_t account, std::uint64_t pages) {
  Device& device = devices_[account];
  while (true) {
    const std::uint64_t generation = device.limit.generation();
    const Ledger::Answer answer = ledger_.reserve(account_with_limit(account, device.limit.current()), pages);
    if (answer != Ledger::Answer::granted) return answer;
    if (device.limit.generation() == generation) {
      device.checked_generation.store(generation, std::memory_order_release);
      return answer;
    }
    // The limit has changed meanwhile, and other processes may have shared out all of the new one.
    ledger_.release(account, pages);
  }
}

Allowance Quota::allowance(std::uint32_t physical_id) {
  const Locked locked(mutex_);
  LiveLimit live;
  if (const Fault fault = limits_.find(physical_id, live); fault != Fault::none) {
    report(fault);
    return {.left = 0};
  }
  const std::uint64_t total = live.current().memory_bytes;
  if (total == 0) return {};
  std::size_t account = 0;
  const Fault fault = open_account(live.current().device, account);
  const auto used = fault == Fault::none ? ledger_.used_pages(account) : std::nullopt;
  if (used) return {total, total - std::min(total, *used * ledger_v1::page_bytes)};
  report(fault != Fault::none ? fault : Fault::ledger_damaged);
  return {total, 0};
}

void Quota::report(Fault fault) {
  if (fault_reported_.exchange(true)) return;
  print_notice("vnpu-runtime: NPU memory is refused, since the container's limit cannot be applied: %s",
               describe(fault));
}

void Quota::report_refusal(std::uint8_t account, std::uint64_t pages) {
  if (refusal_reported_.exchange(true)) return;
  constexpr std::uint64_t pages_per_mib = (1 << 20) / ledger_v1::page_bytes;
  const DeviceLimit limit = devices_[account].limit.current();
  const std::uint64_t limit_pages = account_with_limit(account, limit).limit_pages;
  const std::uint64_t used = ledger_.used_pages(account).value_or(limit_pages);
  print_notice("vnpu-runtime: cannot allocate %" PRIu64 " MiB on NPU %" PRIu32
               ": the container's memory limit ran out, not the chip (%" PRIu64 " of %" PRIu64
               " MiB in use); use less, or %s",
               (pages + pages_per_mib - 1) / pages_per_mib, limit.device, used / pages_per_mib,
               limit_pages / pages_per_mib,
               limit.set_by_scheduler ? "ask the scheduler for more NPU memory in the pod's resources"
                                      : "raise ASCEND_VNPU_MEMORY");
}

// Device memory is not inherited, so the child starts with none, in a slot of its own.
void Quota::after_fork_in_child() {
  ledger_.forget();
  for (auto& binding : bindings_) binding.store(0, std::memory_order_relaxed);
  for (Device& device : devices_) {
    device.limit = {};
    device.checked_generation = never_checked;
  }
  refusal_reported_ = false;
  fault_reported_ = false;
  mutex_.renew();
}

}  // namespace vnpu::limiter
