#pragma once

#include <array>
#include <optional>

#include "abi/cann.hpp"
#include "libvnpu/compute/cost_model.hpp"

namespace vnpu::limiter {

// This holds a stream's batches that have not been measured yet, oldest first, and owns their events. Its
// size bounds how far the host runs ahead of what has been measured.
class BatchQueue {
 public:
  [[nodiscard]] std::size_t size() const { return count_; }
  [[nodiscard]] bool empty() const { return count_ == 0; }
  [[nodiscard]] bool is_full() const { return count_ == entries_.size(); }
  [[nodiscard]] Batch& at(std::size_t index) { return entry(index).batch; }
  [[nodiscard]] Batch& oldest() { return at(0); }
  [[nodiscard]] Batch& newest() { return at(count_ - 1); }

  // The next batch cannot be timed unless this succeeds.
  [[nodiscard]] cann::Status create_next_events();
  // These return false if the stream takes no event.
  [[nodiscard]] bool record_next_start(cann::Stream stream);
  [[nodiscard]] bool record_newest_end(cann::Stream stream);

  void push(const Batch& batch) { at(count_++) = batch; }
  void drop_newest() { --count_; }
  void drop_oldest();

  [[nodiscard]] bool oldest_is_pending();
  // The oldest batch must have finished.
  [[nodiscard]] std::optional<Nanos> time_of_oldest();

  void destroy_events();

 private:
  struct Entry {
    Batch batch;
    cann::Event start = nullptr;
    cann::Event end = nullptr;
  };

  [[nodiscard]] Entry& entry(std::size_t index) { return entries_[(oldest_ + index) % entries_.size()]; }

  std::array<Entry, 8> entries_{};
  std::size_t oldest_ = 0;
  std::size_t count_ = 0;
};

}  // namespace vnpu::limiter
