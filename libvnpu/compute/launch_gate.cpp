#include "libvnpu/compute/launch_gate.hpp"

#include <pthread.h>

#include "abi/container_layout.hpp"
#include "libvnpu/compute/runtime_calls.hpp"

namespace vnpu::limiter {
namespace {

constinit Schedule container_schedule({.limits = container_layout::limits_file,
                                       .folder = container_layout::ledger_folder,
                                       .file = container_layout::schedule_file});
constinit MeterTable meters;
[[gnu::tls_model("initial-exec")]] constinit thread_local bool is_launching = false;
[[gnu::tls_model("initial-exec")]] constinit thread_local cann::Stream stream_being_updated = nullptr;

// Each device has a default stream of its own. Small numbers are no addresses.
std::uintptr_t key_of(cann::Stream stream) {
  if (stream != nullptr) return reinterpret_cast<std::uintptr_t>(stream);
  return runtime_calls::current_device().value_or(0) + std::uintptr_t{1};
}

// All that the library does in a program that uses no NPU.
[[gnu::constructor]] void renew_meters_at_fork() {
  pthread_atfork([] { container_schedule.before_fork(); }, [] { container_schedule.after_fork_in_parent(); },
                 [] {
                   meters.forget_all();
                   container_schedule.after_fork_in_child();
                 });
}

}  // namespace

LaunchGate::LaunchGate(Work work, cann::Stream stream) : stream_(stream), is_outermost_(!is_launching) {
  if (!is_outermost_) return;
  is_launching = true;
  if (stream == stream_being_updated && stream != nullptr) return;
  const std::uintptr_t key = key_of(stream);
  if (work == Work::kernel && meters.join_run(key)) return;
  // GE runs offline models that way.
  if (work == Work::graph && runtime_calls::is_placeholder(stream)) work = Work::blocking_graph;
  entry_ = &meters.lock_meter(key);
  status_ = entry_->meter.before_launch(container_schedule, work, stream);
  if (work != Work::blocking_graph) return;
  // The graph may wait for what another thread is about to launch.
  blocking_ = entry_->meter.take_blocking_call();
  entry_->mutex.unlock();
  if (!blocking_) entry_ = nullptr;
}

LaunchGate::~LaunchGate() {
  if (entry_ != nullptr) {
    if (blocking_) {
      const Nanos returned_at = now();
      entry_->mutex.lock();
      entry_->meter.after_blocking_call(*blocking_, returned_at);
    } else {
      entry_->meter.after_launch(stream_);
    }
    entry_->mutex.unlock();
  }
  if (is_outermost_) is_launching = false;
}

void before_context_ends() {
  if (!is_launching) meters.finish_all();
}

void set_stream_being_updated(cann::Stream stream) { stream_being_updated = stream; }

}  // namespace vnpu::limiter
