#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "libvnpu/common/mutex.hpp"
#include "libvnpu/compute/stream_meter.hpp"

namespace vnpu::limiter {

// This holds a meter for each stream of the process. Nothing tells us that a stream is gone, so when all
// meters are taken, they are given to new streams in turn.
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

  // These skip a meter that another thread holds. That thread may be asleep, and it looks at the stream
  // itself.
  void visit_if_free(std::uintptr_t key, const auto& visit) {
    const std::size_t index = index_of(key);
    if (index == capacity || !entries_[index].mutex.try_lock()) return;
    if (keys_[index].load(std::memory_order_relaxed) == key) visit(entries_[index].meter);
    entries_[index].mutex.unlock();
  }
  void visit_all_free(const auto& visit) {
    for (std::size_t index = 0; index < capacity && keys_[index] != 0; ++index)
      visit_if_free(keys_[index], visit);
  }

  // Call this before a context ends, while its events still exist.
  void finish_all();

  // Call this in the child of a fork, where the parent's events and threads mean nothing.
  void forget_all();

 private:
  static constexpr std::size_t capacity = 128;

  [[nodiscard]] std::size_t index_of(std::uintptr_t key) const;
  void assign(std::uintptr_t key);

  Mutex assignment_mutex_;
  std::size_t assignments_ = 0;
  // A key changes only while its entry is locked. Zero marks the end.
  std::array<std::atomic<std::uintptr_t>, capacity> keys_{};
  std::array<Entry, capacity> entries_{};
};

}  // namespace vnpu::limiter
