#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <utility>

#include "abi/cann.hpp"
#include "libvnpu/compute/budget.hpp"
#include "libvnpu/compute/cost_model.hpp"
#include "libvnpu/compute/open_run.hpp"
#include "libvnpu/compute/schedule.hpp"

namespace vnpu::limiter {

enum class Work {
  kernel,
  graph,
  blocking_graph,  // Names no stream, and returns when it is done.
};

// A blocking graph that has been paid for. It has its budget, since the meter may start afresh while it runs.
struct BlockingCall {
  Batch batch;
  Budget budget;
};

// Times and paces the launches of one stream. A batch is paid for before it starts, at a predicted price, and
// the difference is settled by a later launch; so there is no thread, and a process that dies has paid.
// The stream is only touched during a launch on it, when it is known to exist. One thread at a time.
class StreamMeter {
 public:
  // A kernel that joins this needs none of the other calls.
  [[nodiscard]] OpenRun& run() { return run_; }

  // Sleeps until the container may launch. After a failure the launch must not be made.
  [[nodiscard]] cann::Status before_launch(Schedule& schedule, Work work, cann::Stream stream);
  void after_launch(cann::Stream stream);

  // For a blocking graph, in place of after_launch. Others may use the meter between the two.
  [[nodiscard]] std::optional<BlockingCall> take_blocking_call() {
    return std::exchange(blocking_, std::nullopt);
  }
  void after_blocking_call(BlockingCall call, Nanos returned_at);

  // Settles what finishes by the deadline and charges the rest by the clock, destroys the events and starts
  // afresh.
  void finish(Nanos deadline);

  // Starts afresh without a word to the runtime.
  void forget();

  // No wait for the device is longer: its work may depend on a launch that this thread has yet to make.
  static constexpr Nanos patience = second;

 private:
  struct TimedBatch {
    Batch batch;
    cann::Event start = nullptr;
    cann::Event end = nullptr;
  };

  [[nodiscard]] TimedBatch& unsettled(std::size_t index) {
    return batches_[(oldest_ + index) % batches_.size()];
  }
  [[nodiscard]] TimedBatch& newest() { return unsettled(count_ - 1); }

  [[nodiscard]] cann::Status find_budget(Schedule& schedule, std::int32_t device);
  void continue_run();
  void offer_places(std::uint32_t places);
  [[nodiscard]] cann::Status begin_batch(Work work, cann::Stream stream);
  [[nodiscard]] cann::Status open_batch(Batch::Kind kind, std::uint32_t launches, cann::Stream stream);
  [[nodiscard]] Batch pay_and_wait(Batch::Kind kind, std::uint32_t launches);
  void close_batch(cann::Stream stream);
  bool settle_down_to(std::size_t count, Nanos deadline);
  void settle(const Batch& batch, Nanos elapsed);

  Budget budget_;
  CostModel model_;
  // Bounds how far the host runs ahead of what has been measured.
  std::array<TimedBatch, 8> batches_{};
  std::size_t oldest_ = 0;
  std::size_t count_ = 0;
  std::optional<BlockingCall> blocking_;
  // Open only for the newest batch, whose launches include the places on offer.
  OpenRun run_;
  bool is_held_back_ = false;
  bool has_just_sampled_ = false;
  bool has_lost_patience_ = false;
  bool is_stuck_ = false;      // A wait for room has run out, and no batch has finished since.
  bool closes_batch_ = false;  // After the launch that is being made.
};

}  // namespace vnpu::limiter
