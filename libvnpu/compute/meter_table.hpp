#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "libvnpu/common/mutex.hpp"
#include "libvnpu/compute/stream_meter.hpp"

namespace vnpu::limiter {

// A meter for each stream of this process. Nothing tells us that a stream is gone, so when all meters are
// taken, they are given to new streams in turn.
class MeterTable {
 public:
  struct Entry {
    Mutex mutex;
    StreamMeter meter;
  };

  // Takes no lock. If the meter changes hands meanwhile, one kernel is counted on another stream.
  [[nodiscard]] bool join_run(std::uintptr_t key) {
    const std::size_t index = index_of(key);
    return index != capacity && entries_[index].meter.run().join();
  }

  // The entry comes back locked.
  [[nodiscard]] Entry& lock_meter(std::uintptr_t key);

  // Before a context ends, while its events still exist.
  void finish_all();

  // In the child of a fork, where the parent's events and threads mean nothing.
  void forget_all();

 private:
  static constexpr std::size_t capacity = 128;

  [[nodiscard]] std::size_t index_of(std::uintptr_t key) const;
  void assign(std::uintptr_t key);

  Mutex assignment_mutex_;
  std::size_t assignments_ = 0;
  // Changed only with the entry locked. Zero marks the end.
  std::array<std::atomic<std::uintptr_t>, capacity> keys_{};
  std::array<Entry, capacity> entries_{};
};

}  // namespace vnpu::limiter
