#include "sim/cann/queues.hpp"

#include "sim/driver/channel.hpp"

namespace vnpu::cann {
namespace {

// Under contention the time left is only a lower bound, and asking ever more often would gain nothing.
constexpr std::int64_t shortest_sleep_ns = 20'000;

[[gnu::constructor]] void guard_queues() { LockedQueues::guard_forks(); }

void note_progress(const Milestone& milestone, const sim::Progress& progress) {
  const LockedQueues queues;
  if (const auto stream = queues->streams.find(milestone.stream); stream != queues->streams.end()) {
    stream->second.completed = std::max(stream->second.completed, progress.completed);
    stream->second.heard_at_ns = sim::monotonic_ns();
  }
  const auto event_of = [&](std::uint32_t id, std::uint64_t count) -> EventState* {
    const auto event = queues->events.find(id);
    if (event == queues->events.end()) return nullptr;
    const Milestone& latest = event->second.mark;
    return latest.stream == milestone.stream && latest.count == count ? &event->second : nullptr;
  };
  for (const sim::PassedMark& mark : progress.recent_marks) {
    if (EventState* event = event_of(mark.event, mark.count)) event->time_ns = mark.time_ns;
  }
  if (EventState* event = event_of(milestone.event, milestone.count)) {
    if (progress.completed >= milestone.count) event->time_ns = progress.event_ns;
    event->not_before_ns = progress.earliest_ns;
  }
}

}  // namespace

Status Queues::add_stream(std::uint32_t device, bool asked_for, std::uint32_t& id) {
  if (ring == nullptr) ring = sim::vnpu_sim_task_ring();
  if (ring == nullptr) return driver_error;
  id = ++last_id;
  const Status status = from_hal(sim::call_driver("stream_create", {device, id, asked_for ? 1 : 0}));
  if (status == ok) streams[id] = {id, device};
  return status;
}

Status Queues::find_stream(Stream handle, StreamState*& stream) {
  std::uint32_t id = id_of(handle);
  if (handle == nullptr) {
    std::uint32_t device = 0;
    Status status = current_logic_id(device);
    if (status == ok && !streams.contains(default_streams[device]))
      status = add_stream(device, false, default_streams[device]);
    if (status != ok) return status;
    id = default_streams[device];
  }
  const auto found = streams.find(id);
  if (found == streams.end()) return invalid_parameter;
  stream = &found->second;
  return ok;
}

Status Queues::push(StreamState& stream, Work work) {
  const std::uint64_t slot = ring->written.load(std::memory_order_relaxed);
  if (slot - ring->read.load(std::memory_order_acquire) == sim::TaskRing::capacity) {
    // Any question about progress makes the driver empty the ring.
    if (const hal::Status status = sim::call_driver("stream_progress")) return from_hal(status);
  }
  ring->tasks[slot % sim::TaskRing::capacity] = {sim::monotonic_ns(), work.nanoseconds, stream.id,
                                                 work.kind,           work.id,          work.kernels};
  ring->written.store(slot + 1, std::memory_order_release);
  ++stream.submitted;
  return ok;
}

Status check_milestone(const Milestone& milestone, bool wait, bool& reached) {
  const std::array<std::int64_t, 5> args{milestone.stream, static_cast<std::int64_t>(milestone.count),
                                         milestone.event};
  while (true) {
    const std::int64_t asked_ns = sim::monotonic_ns();
    sim::Progress progress{};
    if (const hal::Status status = sim::query_driver("stream_progress", args, progress))
      return from_hal(status);
    note_progress(milestone, progress);
    reached = progress.completed >= milestone.count;
    if (reached || !wait) return ok;
    const std::int64_t wake_ns = std::max(progress.earliest_ns, asked_ns + shortest_sleep_ns);
    const timespec wake{wake_ns / 1'000'000'000, wake_ns % 1'000'000'000};
    ::clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, nullptr);
  }
}

Status refuse_during_capture(StreamState& stream) {
  stream.capture = CaptureStatus::invalidated;
  sim::call_driver("capture_violation");
  return stream_captured;
}

Status refuse_during_update() {
  sim::call_driver("capture_violation");
  return not_supported;
}

}  // namespace vnpu::cann
