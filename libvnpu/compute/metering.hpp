#pragma once

#include <array>
#include <atomic>
#include <optional>

#include "abi/cann.hpp"
#include "libvnpu/compute/meter_table.hpp"

namespace vnpu::limiter {

// This holds all that one process knows about its streams. Any thread may call it.
class Metering {
 public:
  // A stream is about to wait on the device.
  void before_stream_blocks(cann::Stream stream, bool is_for_peer);

  // The host waits for a stream, an event, or the whole of its current device.
  void before_stream_wait(cann::Stream stream);
  void after_stream_wait(cann::Stream stream);
  void after_event_wait();
  void before_device_wait();
  void after_device_wait();

  void before_context_ends() { meters_.finish_all(); }

  // Between these two, the stream's launches only edit a graph, and the stream takes no event. That holds for
  // every thread: torch_npu begins an update on one thread and launches from another.
  void begin_update(cann::Stream stream);
  void end_update(cann::Stream stream);

  void before_fork() { schedule_.before_fork(); }
  void after_fork_in_parent() { schedule_.after_fork_in_parent(); }
  void after_fork_in_child();

 private:
  friend class LaunchGate;

  [[nodiscard]] bool is_being_updated(cann::Stream stream) const;

  std::atomic<int> update_count_ = 0;
  std::array<std::atomic<cann::Stream>, 128> updated_streams_{};
  MeterTable meters_;
  Schedule schedule_;
};

// This stands around one call of a launch function.
class LaunchGate {
 public:
  // Sleeps until the container may launch.
  LaunchGate(Metering& metering, const Launch& launch);
  LaunchGate(const LaunchGate&) = delete;
  LaunchGate& operator=(const LaunchGate&) = delete;
  ~LaunchGate() {
    if (entry_ != nullptr) leave_meter();
  }

  // Unless this is ok, the launch must not be made.
  [[nodiscard]] cann::Status status() const { return status_; }

 private:
  void enter_meter(Metering& metering, Launch launch, std::uintptr_t key);
  void leave_meter();

  cann::Stream stream_;
  MeterTable::Entry* entry_ = nullptr;
  cann::Status status_ = cann::ok;
  std::optional<Batch> blocking_;
};

}  // namespace vnpu::limiter
