#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "abi/hal.hpp"
#include "libvnpu/common/live_limits.hpp"
#include "libvnpu/common/mutex.hpp"
#include "libvnpu/memory/ledger.hpp"

namespace vnpu::limiter {

// These pages are reserved in the ledger. A device without a limit is charged none.
struct Charge {
  std::uint32_t pages = 0;
  std::uint8_t account = 0;
};

// These are the bytes of a device as the container should see them.
struct Allowance {
  std::uint64_t total = UINT64_MAX;
  std::uint64_t left = UINT64_MAX;
};

// Applies the container's limits in this process. Nothing is opened before the first call, and a failure to
// open is not remembered. Any thread may call it.
class Quota {
 public:
  explicit constexpr Quota(SharedPaths paths) : paths_(paths) {}

  // Returns the account that `bind` has given this logic id, if it has.
  [[nodiscard]] std::optional<std::uint8_t> account_of(std::uint32_t logic_id) const {
    if (logic_id >= bindings_.size()) return std::nullopt;
    const std::uint8_t binding = bindings_[logic_id].load(std::memory_order_acquire);
    if (binding == 0) return std::nullopt;
    return static_cast<std::uint8_t>(binding - 1);
  }

  // Returns nothing, after saying why, if the device cannot be limited.
  [[nodiscard]] std::optional<std::uint8_t> bind(std::uint32_t logic_id, std::uint32_t physical_id);

  // Returns nothing if the limit refuses.
  [[nodiscard]] std::optional<Charge> reserve(std::uint8_t account, std::uint64_t bytes) {
    if (account == unlimited) return Charge{};
    const std::uint64_t pages = bytes / ledger_v1::page_bytes + (bytes % ledger_v1::page_bytes != 0 ? 1 : 0);
    if (!reserve_within_grant(account, pages) && !reserve_more(account, pages)) return std::nullopt;
    return Charge{static_cast<std::uint32_t>(pages), account};
  }

  void release(Charge charge) {
    if (charge.pages != 0) ledger_.release(charge.account, charge.pages);
  }

  // If the limit cannot be applied, the result shows no memory left.
  [[nodiscard]] Allowance allowance(std::uint32_t physical_id);

  void report(Fault fault);

  void before_fork() { mutex_.lock(); }
  void after_fork_in_parent() { mutex_.unlock(); }
  void after_fork_in_child();

 private:
  static constexpr std::uint8_t unlimited = max_devices;

  static constexpr std::uint64_t never_checked = UINT64_MAX;

  struct Device {
    LiveLimit limit;
    // This is the generation of the limits that this process's grant was last checked against. A grant from
    // another generation may exceed the limit, so it is not used.
    std::atomic<std::uint64_t> checked_generation = never_checked;
  };

  [[nodiscard]] bool reserve_within_grant(std::uint8_t account, std::uint64_t pages) {
    const Device& device = devices_[account];
    return device.checked_generation.load(std::memory_order_acquire) == device.limit.generation() &&
           ledger_.reserve_granted(account, pages);
  }

  [[nodiscard]] Fault open_account(std::uint32_t device, std::size_t& account);
  [[nodiscard]] bool reserve_more(std::uint8_t account, std::uint64_t pages);
  [[nodiscard]] Ledger::Answer reserve_under_current_limit(std::uint8_t account, std::uint64_t pages);
  void report_refusal(std::uint8_t account, std::uint64_t pages);

  SharedPaths paths_;
  Mutex mutex_;
  LiveLimits limits_;
  Ledger ledger_;
  std::array<Device, max_devices> devices_{};
  // For each logic id, this holds the account plus one, or 0 if there is none yet.
  std::array<std::atomic<std::uint8_t>, hal::flag::device_mask + 1> bindings_{};
  std::atomic<bool> refusal_reported_ = false;
  std::atomic<bool> fault_reported_ = false;
};

}  // namespace vnpu::limiter
