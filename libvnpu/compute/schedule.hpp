#pragma once

#include <cstdint>
#include <optional>

#include "libvnpu/common/limits.hpp"
#include "libvnpu/common/mutex.hpp"
#include "libvnpu/common/shared_file.hpp"
#include "libvnpu/compute/budget.hpp"

namespace vnpu::limiter {

// Finds the container's budget for each chip. Nothing is opened before the first call. Safe in any thread.
class Schedule {
 public:
  explicit constexpr Schedule(SharedPaths paths) : paths_(paths) {}

  // Nothing if the cap cannot be applied, after saying why.
  [[nodiscard]] std::optional<Budget> budget_of(std::uint32_t physical_id);

  void before_fork() { mutex_.lock(); }
  void after_fork_in_parent() { mutex_.unlock(); }
  void after_fork_in_child();

 private:
  [[nodiscard]] Fault open_budget(std::uint32_t physical_id, Budget& budget);

  SharedPaths paths_;
  Mutex mutex_;
  std::optional<Limits> limits_;
  SharedFile file_;
  bool fault_reported_ = false;
};

}  // namespace vnpu::limiter
