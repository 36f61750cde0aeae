#pragma once

#include <cstddef>
#include <cstdint>

#include "abi/live_limits_format.hpp"
#include "libvnpu/common/fault.hpp"

namespace vnpu::limiter {

// This is a view of one device's limits, which the host may change at any time. Reading it takes a few
// loads and no system call or lock. Any thread may read it, and it stays valid in the child of a fork.
class LiveLimit {
 public:
  constexpr LiveLimit() = default;
  LiveLimit(const live_limits_v1::Page& page, std::uint32_t device)
      : page_(&page), entry_(static_cast<std::uint32_t>(page.entry_of(device))), device_(device) {}

  [[nodiscard]] DeviceLimit current() const { return page_->read(entry_, device_); }
  // This number changes whenever the host changes any limit of the container.
  [[nodiscard]] std::uint64_t generation() const { return page_->generation.load(std::memory_order_acquire); }

  bool operator==(const LiveLimit&) const = default;

 private:
  const live_limits_v1::Page* page_ = nullptr;
  std::uint32_t entry_ = 0;
  std::uint32_t device_ = 0;
};

// This class maps the container's live limits page. Without that page, the limits file applies unchanged.
// It has no destructor, since other threads may read the limits while the process exits.
class LiveLimits {
 public:
  // The first call opens the page, and a failure is not remembered. Callers must take turns.
  [[nodiscard]] Fault find(std::uint32_t device, LiveLimit& limit);
  // Tells whether the host can change the limits that `find` has found.
  [[nodiscard]] bool can_change() const { return page_ != &page_from_limits_file_; }

 private:
  [[nodiscard]] Fault open();

  const live_limits_v1::Page* page_ = nullptr;
  live_limits_v1::Page page_from_limits_file_;
};

}  // namespace vnpu::limiter
