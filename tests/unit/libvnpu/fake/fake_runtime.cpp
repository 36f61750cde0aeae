#include <algorithm>
#include <mutex>
#include <utility>

#include "abi/cann.hpp"
#include "tests/unit/libvnpu/fake/fake_stack.hpp"

namespace fake {
namespace {

std::mutex device_mutex;
std::array<Stream, device_count> default_streams;
thread_local Stream* prepared_stream = nullptr;
thread_local std::int64_t prepared_duration = 0;

Stream& stream_or_default(void* stream) {
  return stream != nullptr ? *static_cast<Stream*>(stream) : default_streams.at(state().current_device);
}

}  // namespace

void prepare_launch(Stream* stream, std::int64_t duration) {
  prepared_stream = stream;
  prepared_duration = duration;
}

void delay_stream(Stream& stream, std::int64_t delay) {
  *stream.last_event = stream.idle_at += delay;
  state().idle_at[0] = std::max(state().idle_at[0], stream.idle_at);
}

int run_prepared_launch(bool blocks) {
  if (blocks && state().while_blocked != nullptr) std::exchange(state().while_blocked, nullptr)();
  const std::lock_guard lock(device_mutex);
  State& all = state();
  Stream& stream = stream_or_default(prepared_stream);
  all.now += all.call_time;
  ++all.launches;
  if (stream.is_captured || stream.is_being_updated || stream.is_bound_to_model) return 0;
  std::int64_t& device_idle_at = all.idle_at.at(all.current_device);
  device_idle_at = stream.idle_at = std::max(all.now.load(), device_idle_at) + prepared_duration;
  all.busy_time.at(all.current_device) += prepared_duration;
  if (blocks || stream.is_placeholder) all.now = stream.idle_at;
  return 0;
}

}  // namespace fake

namespace vnpu::cann {

using fake::state;

// As in CANN 8.5, this reaches a second function that is hooked.
Status aclrtLaunchKernelImpl(void* function, std::uint32_t blocks, void* args, std::size_t, Stream stream) {
  return rtLaunchKernelByFuncHandleV3(function, blocks, args, stream, nullptr);
}

Status rtGeneralCtrl(std::uintptr_t*, std::uint32_t, std::uint32_t) {
  return fake::run_prepared_launch(false);
}

Status rtGetStreamId(Stream stream, std::int32_t* id) {
  *id = fake::stream_or_default(stream).is_placeholder ? placeholder_stream_id : 1;
  return ok;
}

Status rtGetDevice(std::int32_t* device) {
  *device = state().current_device;
  return ok;
}

Status rtGetVisibleDeviceIdByLogicDeviceId(std::int32_t user_id, std::int32_t* logic_id) {
  *logic_id = user_id + state().first_visible_device;
  return ok;
}

Status rtDeviceReset(std::int32_t) { return ok; }
Status rtsDeviceResetForce(std::int32_t) { return ok; }
Status rtCtxDestroy(void*) { return ok; }

// To a launch and a record, an update is what a capture is. Only the capture status does not tell.
Status rtsStreamBeginTaskUpdate(Stream stream, void*) {
  fake::stream_or_default(stream).is_being_updated = true;
  return ok;
}

Status rtsStreamEndTaskUpdate(Stream stream) {
  fake::stream_or_default(stream).is_being_updated = false;
  return ok;
}

Status rtStreamGetCaptureInfo(Stream stream, CaptureStatus* status, Model*) {
  if (!state().has_captures) return ++state().failed_calls, not_supported;
  *status = fake::stream_or_default(stream).is_captured ? CaptureStatus::active : CaptureStatus::none;
  return ok;
}

// An event is the time at which it completes.
Status rtEventCreateExWithFlag(Event* event, std::uint32_t) {
  const std::lock_guard lock(fake::device_mutex);
  if (state().refuses_events) return not_supported;
  *event = new std::int64_t(0);
  ++state().live_events;
  return ok;
}

Status rtEventDestroy(Event event) {
  const std::lock_guard lock(fake::device_mutex);
  delete static_cast<std::int64_t*>(event);
  --state().live_events;
  return ok;
}

Status rtEventRecord(Event event, Stream stream) {
  const std::lock_guard lock(fake::device_mutex);
  fake::Stream& target = fake::stream_or_default(stream);
  if (target.is_bound_to_model || target.is_placeholder) return ++state().failed_calls, not_supported;
  target.last_event = static_cast<std::int64_t*>(event);
  ++(target.is_captured || target.is_being_updated ? state().records_during_capture : state().records);
  *static_cast<std::int64_t*>(event) = std::max(state().now += state().call_time, target.idle_at);
  return ok;
}

Status rtEventQueryStatus(Event event, EventStatus* status) {
  *status = *static_cast<std::int64_t*>(event) <= state().now ? EventStatus::reached : EventStatus::pending;
  return ok;
}

Status rtEventSynchronize(Event event) {
  state().fetched_until = *static_cast<std::int64_t*>(event);
  return ok;
}

Status rtEventElapsedTime(float* milliseconds, Event start, Event end) {
  if (state().times_need_fetching && *static_cast<std::int64_t*>(end) > state().fetched_until)
    return ++state().failed_calls, internal_error;
  *milliseconds =
      static_cast<float>(*static_cast<std::int64_t*>(end) - *static_cast<std::int64_t*>(start)) / 1e6F;
  return *static_cast<std::int64_t*>(end) <= state().now ? ok : event_not_complete;
}

}  // namespace vnpu::cann
