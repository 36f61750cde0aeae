// libruntime.so: events and notifies.
#include <optional>

#include "sim/cann/kernel.hpp"
#include "sim/cann/queues.hpp"
#include "sim/driver/channel.hpp"

namespace vnpu::cann {
namespace {

std::optional<EventState> find_event(Event event) {
  const LockedQueues queues;
  const auto found = queues->events.find(id_of(event));
  return found == queues->events.end() ? std::nullopt : std::optional(found->second);
}

// CANN answers this from host memory in a few microseconds, and a request to the daemon takes far longer.
bool is_known_to_be_pending(const EventState& event) {
  constexpr std::int64_t news_lifetime_ns = 10'000;
  const std::int64_t now_ns = sim::monotonic_ns();
  if (now_ns < event.not_before_ns) return true;
  const LockedQueues queues;
  const auto stream = queues->streams.find(event.mark.stream);
  return stream != queues->streams.end() && event.recorded_at_ns < stream->second.heard_at_ns &&
         stream->second.completed < event.mark.count &&
         now_ns < stream->second.heard_at_ns + news_lifetime_ns;
}

// An event that was never recorded counts as complete.
Status check_event(Event event, bool wait) {
  const std::optional<EventState> state = find_event(event);
  if (!state) return invalid_parameter;
  if (state->mark.stream == 0 || state->time_ns != 0) return ok;
  if (!wait && is_known_to_be_pending(*state)) return event_not_complete;
  bool reached = false;
  const Status status = check_milestone(state->mark, wait, reached);
  return status != ok || reached ? status : event_not_complete;
}

Status event_time(Event event, std::int64_t& time_ns) {
  const Status status = check_event(event, false);
  if (status != ok && status != event_not_complete) return status;
  const EventState state = find_event(event).value_or(EventState{});
  time_ns = state.time_ns;
  return state.timed && time_ns != 0 ? ok : sim::runtime_code::event_has_no_time;
}

Status submit_for_notify(sim::Task::Kind kind, Notify notify, Stream stream) {
  if (!LockedQueues()->notifies.contains(id_of(notify))) return invalid_parameter;
  return submit(stream, {kind, id_of(notify)});
}

}  // namespace

void destroy_events_on(std::uint32_t logic_id) {
  std::erase_if(LockedQueues()->events, [&](const auto& entry) {
    if (entry.second.device != logic_id) return false;
    sim::call_driver("event_destroy", {entry.first});
    return true;
  });
}

extern "C" {

Status rtEventCreateWithFlag(Event* event, std::uint32_t flag) {
  if (event == nullptr) return invalid_parameter;
  std::uint32_t device = 0;
  if (const Status status = current_logic_id(device); status != ok) return status;
  const std::uint32_t id = ++LockedQueues()->last_id;
  if (const hal::Status status = sim::call_driver("event_create", {id})) return from_hal(status);
  LockedQueues()->events[id] = {
      .device = device, .timed = (flag & event_time_line) != 0, .is_external = flag == event_external};
  *event = handle_of(id);
  return ok;
}

Status rtEventCreate(Event* event) { return rtEventCreateWithFlag(event, event_time_line); }
Status rtEventCreateExWithFlag(Event* event, std::uint32_t flag) {
  const Status status = rtEventCreateWithFlag(event, flag);
  if (status == ok) LockedQueues()->events[id_of(*event)].is_new_kind = true;
  return status;
}

Status rtEventDestroy(Event event) {
  if (LockedQueues()->events.erase(id_of(event)) == 0) return invalid_parameter;
  return from_hal(sim::call_driver("event_destroy", {id_of(event)}));
}

Status rtEventRecord(Event event, Stream handle) {
  if (find_event(event).value_or(EventState{}).is_external)
    return submit(handle, {sim::Task::Kind::post, id_of(event)});
  const LockedQueues queues;
  const auto state = queues->events.find(id_of(event));
  if (state == queues->events.end()) return invalid_parameter;
  StreamState* stream = nullptr;
  if (const Status status = queues->find_stream(handle, stream); status != ok) return status;
  if (stream->capture != CaptureStatus::none) return refuse_during_capture(*stream);
  if (stream->is_being_updated) return refuse_during_update();
  if (const Status status = queues->push(*stream, {sim::Task::Kind::mark, id_of(event)}); status != ok)
    return status;
  state->second.mark = {stream->id, stream->submitted, id_of(event)};
  state->second.recorded_at_ns = sim::monotonic_ns();
  state->second.time_ns = state->second.not_before_ns = 0;
  return ok;
}

Status rtEventSynchronize(Event event) { return check_event(event, true); }

Status rtEventQuery(Event event) {
  return find_event(event).value_or(EventState{}).is_new_kind ? not_supported : check_event(event, false);
}

Status rtEventQueryStatus(Event event, EventStatus* reached) {
  if (reached == nullptr) return invalid_parameter;
  const Status status = check_event(event, false);
  *reached = status == ok ? EventStatus::reached : EventStatus::pending;
  return status == event_not_complete ? ok : status;
}

Status rtEventElapsedTime(float* milliseconds, Event start, Event end) {
  if (milliseconds == nullptr) return invalid_parameter;
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;
  if (const Status status = event_time(start, start_ns); status != ok) return status;
  if (const Status status = event_time(end, end_ns); status != ok) return status;
  if (end_ns < start_ns) return sim::runtime_code::events_reversed;
  *milliseconds = static_cast<float>(static_cast<double>(end_ns - start_ns) / 1e6);
  return ok;
}

// The simulator knows this only for external events, and resets the event with the wait.
Status rtStreamWaitEvent(Stream stream, Event event) {
  const std::optional<EventState> state = find_event(event);
  if (!state) return invalid_parameter;
  return state->is_external ? submit(stream, {sim::Task::Kind::wait, id_of(event)}) : not_supported;
}

Status rtNotifyCreate(std::int32_t device, Notify* notify) {
  if (notify == nullptr) return invalid_parameter;
  std::uint32_t logic_id = 0;
  if (const Status status = to_logic_id(device, logic_id); status != ok) return status;
  const LockedQueues queues;
  queues->notifies.insert(++queues->last_id);
  *notify = handle_of(queues->last_id);
  return ok;
}

Status rtNotifyDestroy(Notify notify) {
  return LockedQueues()->notifies.erase(id_of(notify)) == 0 ? invalid_parameter : ok;
}

Status rtNotifyRecord(Notify notify, Stream stream) {
  return submit_for_notify(sim::Task::Kind::post, notify, stream);
}
Status rtNotifyWait(Notify notify, Stream stream) {
  return submit_for_notify(sim::Task::Kind::wait, notify, stream);
}

}  // extern "C"
}  // namespace vnpu::cann
