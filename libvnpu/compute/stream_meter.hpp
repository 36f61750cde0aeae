#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "abi/cann.hpp"
#include "libvnpu/compute/open_run.hpp"
#include "libvnpu/compute/stream_account.hpp"

namespace vnpu::limiter {

enum class Work {
  kernel,
  graph,
  blocking_graph,  // This names no stream, and returns when it is done.
};

struct Launch {
  Work work = Work::kernel;
  cann::Stream stream = nullptr;
  cann::Model graph = nullptr;
};

// This class groups the launches of one stream into batches, and delays each batch until the container's cap
// and its neighbours allow it. A batch is paid for before it starts, at a predicted price, and a later call
// settles the difference. So there is no thread, and a process that dies has paid.
//
// The stream is only touched during a call that names it, when it is known to exist. Only one thread at a
// time may use a meter.
class StreamMeter {
 public:
  // No wait for the device is longer, because its work may depend on a launch that this thread has yet to
  // make.
  static constexpr Nanos patience = second;

  // A kernel that joins this run needs none of the other calls.
  [[nodiscard]] OpenRun& run() { return run_; }

  // This is the device of the latest batch, as the program numbers it.
  [[nodiscard]] std::int32_t device() const { return device_; }

  [[nodiscard]] std::uint64_t batch_count() const { return batch_count_; }

  // Sleeps until the container may launch. After a failure the launch must not be made.
  [[nodiscard]] cann::Status before_launch(Schedule& schedule, const Launch& launch);
  void after_launch(cann::Stream stream);

  // A blocking graph uses these two in place of after_launch. Others may use the meter between them.
  [[nodiscard]] std::optional<Batch> take_blocking_call() { return std::exchange(blocking_, std::nullopt); }
  void after_blocking_call(Batch batch, Nanos returned_at);

  // The stream is about to wait on the device, and that time must fall between two batches.
  void before_stream_blocks(cann::Stream stream);
  // The host is about to wait for the stream. Neighbours should then get the chip as soon as the work ends.
  void before_host_wait(cann::Stream stream);
  // Renews the claim of work that the host waits for. Work that outlasted its claim would take turns with a
  // neighbour kernel by kernel, and long kernels could hold it up for seconds. Returns when to call again, or
  // zero if there is no need to.
  [[nodiscard]] Nanos watch_work();
  void after_host_wait(bool stream_is_idle);

  // Settles what finishes by the deadline and charges the rest by the clock, destroys the events and starts
  // afresh.
  void finish(Nanos deadline);

  // Starts afresh without a word to the runtime.
  void forget();

 private:
  [[nodiscard]] bool has_open_run() {
    return !account_.batches.empty() && account_.batches.newest().closed_at == 0;
  }
  // Returns false if the run is over and the kernel needs a new batch.
  [[nodiscard]] bool continue_run();
  void offer_places(std::uint32_t places);
  void close_batch(cann::Stream stream);

  [[nodiscard]] cann::Status begin_batch(const Launch& launch);
  [[nodiscard]] Batch plan_batch(const Launch& launch, const Pace& pace);
  [[nodiscard]] cann::Status open_batch(Survey& survey, Batch batch, cann::Stream stream);

  void look_around(Survey& survey);
  void wait_for_room(Survey& survey, const Pace& pace, Batch::Kind kind);
  // Returns whether the batch had to wait.
  bool pay_and_wait(Survey& survey, Batch& batch);
  [[nodiscard]] Nanos next_look_at(Nanos current_time);

  OpenRun run_;
  StreamAccount account_;
  std::optional<Batch> blocking_;
  Nanos refuses_events_until_ = 0;  // The stream took no event, so it is bound to a model and runs nothing.
  std::uint64_t batch_count_ = 0;
  std::int32_t device_ = 0;
  bool is_held_back_ = false;
  bool has_just_sampled_ = false;
  bool is_stuck_ = false;      // A wait for room has run out, and no batch has finished since.
  bool closes_batch_ = false;  // The launch that is being made is the last of its batch.
};

}  // namespace vnpu::limiter
