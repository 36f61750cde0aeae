#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "libvnpu/common/live_limits.hpp"
#include "libvnpu/common/mutex.hpp"
#include "libvnpu/common/shared_file.hpp"
#include "libvnpu/compute/budget.hpp"
#include "libvnpu/compute/chip_files.hpp"
#include "libvnpu/compute/resumptions.hpp"

namespace vnpu::limiter {

// This is what a stream needs in order to use one chip within the container's limits.
struct ChipAccess {
  Budget budget;
  Resumptions* resumptions = nullptr;
  std::uint32_t account = 0;
  ChipFiles* files = nullptr;  // This is null if the container has no slot on the chip.
  bool has_peers = false;
  bool graphs_may_wait = false;

  [[nodiscard]] bool is_metered() const { return resumptions != nullptr; }
};

// This class finds the container's budget and slot for each chip. It opens nothing before the first call, and
// any thread may use it.
class Schedule {
 public:
  // Returns nothing if the limits cannot be applied, after saying why.
  [[nodiscard]] std::optional<ChipAccess> find_chip(std::uint32_t physical_id);

  // The process has waited for a notify, as the ranks of a collective do.
  void note_peers() { has_peers_.store(true, std::memory_order_relaxed); }
  // The process has updated a graph, so its graphs may wait for the host.
  void note_graph_update() { updates_graphs_.store(true, std::memory_order_relaxed); }

  void before_fork() { mutex_.lock(); }
  void after_fork_in_parent() { mutex_.unlock(); }
  void after_fork_in_child();

 private:
  struct KnownChip {
    std::uint32_t physical_id = 0;
    LiveLimit limit;
    ChipFiles files;
  };

  [[nodiscard]] Fault know_chip(std::uint32_t physical_id, KnownChip*& chip);
  [[nodiscard]] Fault open_access(std::uint32_t physical_id, ChipAccess& access);

  Mutex mutex_;
  LiveLimits limits_;
  SharedFile file_;
  std::atomic<bool> has_peers_ = false;
  std::atomic<bool> updates_graphs_ = false;
  bool fault_reported_ = false;
  std::size_t chip_count_ = 0;
  std::array<KnownChip, max_devices> chips_{};
};

}  // namespace vnpu::limiter
