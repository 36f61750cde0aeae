#include "libvnpu/compute/batch_queue.hpp"

#include "libvnpu/compute/runtime_calls.hpp"

namespace vnpu::limiter {

cann::Status BatchQueue::create_next_events() {
  for (cann::Event* event : {&entry(count_).start, &entry(count_).end}) {
    const cann::Status status = *event != nullptr ? cann::ok : runtime_calls::create_event(*event);
    if (status != cann::ok) return status;
  }
  return cann::ok;
}

bool BatchQueue::record_next_start(cann::Stream stream) {
  return runtime_calls::record(entry(count_).start, stream);
}

bool BatchQueue::record_newest_end(cann::Stream stream) {
  return runtime_calls::record(entry(count_ - 1).end, stream);
}

void BatchQueue::drop_oldest() {
  oldest_ = (oldest_ + 1) % entries_.size();
  --count_;
}

bool BatchQueue::oldest_is_pending() { return runtime_calls::is_pending(entry(0).end); }

std::optional<Nanos> BatchQueue::time_of_oldest() {
  return runtime_calls::time_between(entry(0).start, entry(0).end);
}

void BatchQueue::destroy_events() {
  for (const Entry& each : entries_) {
    if (each.start != nullptr) runtime_calls::destroy_event(each.start);
    if (each.end != nullptr) runtime_calls::destroy_event(each.end);
  }
}

}  // namespace vnpu::limiter
