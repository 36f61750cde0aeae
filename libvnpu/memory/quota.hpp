#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "abi/hal.hpp"
#include "libvnpu/common/limits.hpp"
#include "libvnpu/common/mutex.hpp"
#include "libvnpu/memory/ledger.hpp"

namespace vnpu::limiter {

// Pages reserved in the ledger. There are none on a device without a limit.
struct Charge {
  std::uint32_t pages = 0;
  std::uint8_t account = 0;
};

// Bytes of a device as the container should see them.
struct Allowance {
  std::uint64_t total = UINT64_MAX;
  std::uint64_t left = UINT64_MAX;
};

// Applies the container's limits in this process. Nothing is opened before the first call, and a failure to
// open is not remembered. Safe in any thread.
class Quota {
 public:
  explicit constexpr Quota(SharedPaths paths) : paths_(paths) {}

  // Whether `bind` has given this logic id an account, and which.
  [[nodiscard]] std::optional<std::uint8_t> account_of(std::uint32_t logic_id) const {
    if (logic_id >= bindings_.size()) return std::nullopt;
    const std::uint8_t binding = bindings_[logic_id].load(std::memory_order_acquire);
    if (binding == 0) return std::nullopt;
    return static_cast<std::uint8_t>(binding - 1);
  }

  // Nothing if the device cannot be limited, after saying why.
  [[nodiscard]] std::optional<std::uint8_t> bind(std::uint32_t logic_id, std::uint32_t physical_id);

  // Nothing if the limit refuses.
  [[nodiscard]] std::optional<Charge> reserve(std::uint8_t account, std::uint64_t bytes) {
    if (account == unlimited) return Charge{};
    const std::uint64_t pages = bytes / ledger_v1::page_bytes + (bytes % ledger_v1::page_bytes != 0 ? 1 : 0);
    if (!ledger_.reserve_granted(account, pages) && !reserve_more(account, pages)) return std::nullopt;
    return Charge{static_cast<std::uint32_t>(pages), account};
  }

  void release(Charge charge) {
    if (charge.pages != 0) ledger_.release(charge.account, charge.pages);
  }

  // With a fault, nothing is left.
  [[nodiscard]] Allowance allowance(std::uint32_t physical_id);

  void report(Fault fault);

  void before_fork() { mutex_.lock(); }
  void after_fork_in_parent() { mutex_.unlock(); }
  void after_fork_in_child();

 private:
  static constexpr std::uint8_t unlimited = max_devices;

  struct Device {
    DeviceLimit limit;
    Account account;
  };

  [[nodiscard]] Fault open_device(std::uint32_t physical_id, Device& device);
  [[nodiscard]] bool reserve_more(std::uint8_t account, std::uint64_t pages);
  void report_refusal(const Device& device, std::uint64_t pages);

  SharedPaths paths_;
  Mutex mutex_;
  std::optional<Limits> limits_;
  Ledger ledger_;
  std::array<Device, max_devices> devices_{};
  // By logic id: the account plus one, or 0.
  std::array<std::atomic<std::uint8_t>, hal::flag::device_mask + 1> bindings_{};
  std::atomic<bool> refusal_reported_ = false;
  std::atomic<bool> fault_reported_ = false;
};

}  // namespace vnpu::limiter
