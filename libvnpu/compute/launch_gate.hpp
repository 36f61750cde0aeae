#pragma once

#include <optional>

#include "abi/cann.hpp"
#include "libvnpu/compute/meter_table.hpp"

namespace vnpu::limiter {

// Stands around one call of a launch function. One launch can pass several hooked layers of CANN, and only
// the outermost counts.
class LaunchGate {
 public:
  // Sleeps until the container may launch.
  LaunchGate(Work work, cann::Stream stream);
  LaunchGate(const LaunchGate&) = delete;
  LaunchGate& operator=(const LaunchGate&) = delete;
  ~LaunchGate();

  // Unless it is ok, the launch must not be made.
  [[nodiscard]] cann::Status status() const { return status_; }

 private:
  cann::Stream stream_;
  MeterTable::Entry* entry_ = nullptr;
  std::optional<BlockingCall> blocking_;
  bool is_outermost_;
  cann::Status status_ = cann::ok;
};

void before_context_ends();

// The calling thread's launches on this stream only edit a graph, and the stream takes no event. Null for
// none.
void set_stream_being_updated(cann::Stream stream);

}  // namespace vnpu::limiter
