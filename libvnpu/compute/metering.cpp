#include "libvnpu/compute/metering.hpp"

#include <algorithm>

#include "libvnpu/compute/runtime_calls.hpp"

namespace vnpu::limiter {
namespace {

// Each device has a default stream of its own. Its key is a small number, which is no address.
std::uintptr_t key_of(cann::Stream stream) {
  if (stream != nullptr) return reinterpret_cast<std::uintptr_t>(stream);
  return runtime_calls::current_device().value_or(0) + std::uintptr_t{1};
}

// No meter stays locked during a sleep. The watch ends when another thread launches more, since the caller is
// not waiting for that work.
void watch_until_finished(const auto& for_each_meter) {
  std::optional<std::uint64_t> first_batch_count;
  Nanos deadline = 0;
  while (true) {
    Nanos look_at = INT64_MAX;
    std::uint64_t batch_count = 0;
    for_each_meter([&](StreamMeter& meter) {
      batch_count += meter.batch_count();
      if (const Nanos time = meter.watch_work(); time != 0) look_at = std::min(look_at, time);
    });
    if (look_at == INT64_MAX || batch_count != first_batch_count.value_or(batch_count)) return;
    first_batch_count = batch_count;
    const Nanos current_time = now();
    if (deadline == 0) deadline = current_time + StreamMeter::patience;
    if (look_at > deadline) return;
    if (look_at > current_time) sleep_until(look_at);
  }
}

}  // namespace

void Metering::before_stream_blocks(cann::Stream stream, bool is_for_peer) {
  if (is_for_peer) schedule_.note_peers();
  if (is_being_updated(stream)) return;
  meters_.visit_if_free(key_of(stream), [&](StreamMeter& meter) { meter.before_stream_blocks(stream); });
}

void Metering::before_stream_wait(cann::Stream stream) {
  if (is_being_updated(stream)) return;
  meters_.visit_if_free(key_of(stream), [&](StreamMeter& meter) { meter.before_host_wait(stream); });
  watch_until_finished([&](const auto& visit) { meters_.visit_if_free(key_of(stream), visit); });
}

void Metering::after_stream_wait(cann::Stream stream) {
  meters_.visit_if_free(key_of(stream), [&](StreamMeter& meter) { meter.after_host_wait(true); });
}

void Metering::after_event_wait() {
  meters_.visit_all_free([](StreamMeter& meter) { meter.after_host_wait(false); });
}

void Metering::before_device_wait() {
  const auto device = runtime_calls::current_device();
  watch_until_finished([&](const auto& visit) {
    meters_.visit_all_free([&](StreamMeter& meter) {
      if (meter.device() == device) visit(meter);
    });
  });
}

void Metering::after_device_wait() {
  const auto device = runtime_calls::current_device();
  meters_.visit_all_free([&](StreamMeter& meter) { meter.after_host_wait(meter.device() == device); });
}

bool Metering::is_being_updated(cann::Stream stream) const {
  return update_count_.load(std::memory_order_acquire) != 0 && stream != nullptr &&
         std::ranges::any_of(updated_streams_, [&](const auto& entry) { return entry == stream; });
}

void Metering::begin_update(cann::Stream stream) {
  if (stream == nullptr || is_being_updated(stream)) return;
  schedule_.note_graph_update();
  for (std::atomic<cann::Stream>& entry : updated_streams_) {
    if (cann::Stream vacant = nullptr; entry.compare_exchange_strong(vacant, stream)) {
      ++update_count_;
      return;
    }
  }
}

void Metering::end_update(cann::Stream stream) {
  if (!is_being_updated(stream)) return;
  for (std::atomic<cann::Stream>& entry : updated_streams_) {
    if (cann::Stream ours = stream; entry == stream && entry.compare_exchange_strong(ours, nullptr))
      --update_count_;
  }
}

void Metering::after_fork_in_child() {
  if (update_count_.exchange(0) != 0) std::ranges::fill(updated_streams_, nullptr);
  meters_.forget_all();
  schedule_.after_fork_in_child();
}

LaunchGate::LaunchGate(Metering& metering, const Launch& launch) : stream_(launch.stream) {
  if (metering.is_being_updated(stream_)) return;
  const std::uintptr_t key = key_of(stream_);
  if (launch.work != Work::kernel || !metering.meters_.join_run(key)) enter_meter(metering, launch, key);
}

void LaunchGate::enter_meter(Metering& metering, Launch launch, std::uintptr_t key) {
  // GE runs offline models on a placeholder.
  if (launch.work == Work::graph && runtime_calls::is_placeholder(stream_))
    launch.work = Work::blocking_graph;
  entry_ = &metering.meters_.lock_meter(key);
  status_ = entry_->meter.before_launch(metering.schedule_, launch);
  if (launch.work != Work::blocking_graph) return;
  // The graph may wait for what another thread is about to launch.
  blocking_ = entry_->meter.take_blocking_call();
  entry_->mutex.unlock();
  if (!blocking_) entry_ = nullptr;
}

void LaunchGate::leave_meter() {
  if (blocking_) {
    const Nanos returned_at = now();
    entry_->mutex.lock();
    entry_->meter.after_blocking_call(*blocking_, returned_at);
  } else {
    entry_->meter.after_launch(stream_);
  }
  entry_->mutex.unlock();
}

}  // namespace vnpu::limiter
