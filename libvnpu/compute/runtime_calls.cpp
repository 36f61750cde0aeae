#include "libvnpu/compute/runtime_calls.hpp"

#include "abi/hal.hpp"
#include "libvnpu/common/next_symbol.hpp"

namespace vnpu::limiter::runtime_calls {
namespace {

using namespace cann;
using hal::drvDeviceGetPhyIdByIndex;

VNPU_NEXT_SYMBOL(hal, drvDeviceGetPhyIdByIndex);
VNPU_NEXT_SYMBOL(cann, rtGetDevice);
VNPU_NEXT_SYMBOL(cann, rtGetVisibleDeviceIdByLogicDeviceId);
VNPU_NEXT_SYMBOL(cann, rtStreamGetCaptureInfo);
VNPU_NEXT_SYMBOL(cann, rtEventCreateExWithFlag);
VNPU_NEXT_SYMBOL(cann, rtEventDestroy);
VNPU_NEXT_SYMBOL(cann, rtEventRecord);
VNPU_NEXT_SYMBOL(cann, rtEventQueryStatus);
VNPU_NEXT_SYMBOL(cann, rtEventElapsedTime);
VNPU_NEXT_SYMBOL(cann, rtEventSynchronize);
VNPU_NEXT_SYMBOL(cann, rtGetStreamId);

// Each failed call lands in CANN's log and replaces the program's last error, so these are found out once.
constinit std::atomic<bool> has_captures = true;
constinit std::atomic<bool> times_need_fetching = false;

}  // namespace

std::optional<std::int32_t> current_device() {
  std::int32_t device = 0;
  return real_rtGetDevice(&device) == ok ? std::optional(device) : std::nullopt;
}

Status physical_id_of(std::int32_t device, std::uint32_t& physical_id) {
  // Despite its name, this turns a position in ASCEND_RT_VISIBLE_DEVICES into the driver's logic id.
  std::int32_t logic_id = device;
  const Status status = real_rtGetVisibleDeviceIdByLogicDeviceId(device, &logic_id);
  if (status != ok && status != not_supported) return status;
  return real_drvDeviceGetPhyIdByIndex(logic_id, &physical_id) == hal::ok ? ok : driver_error;
}

bool is_being_captured(Stream stream) {
  // The default stream cannot be captured.
  if (stream == nullptr || !has_captures.load(std::memory_order_relaxed)) return false;
  CaptureStatus status = CaptureStatus::none;
  Model model = nullptr;
  const Status result = real_rtStreamGetCaptureInfo(stream, &status, &model);
  if (result == not_supported) has_captures = false;
  return result == ok && status != CaptureStatus::none;
}

bool is_placeholder(Stream stream) {
  std::int32_t id = 0;
  return stream != nullptr && real_rtGetStreamId(stream, &id) == ok && id == placeholder_stream_id;
}

Status create_event(Event& event) { return real_rtEventCreateExWithFlag(&event, event_time_line); }

void destroy_event(Event event) { real_rtEventDestroy(event); }

bool record(Event event, Stream stream) { return real_rtEventRecord(event, stream) == ok; }

bool is_pending(Event event) {
  EventStatus status = EventStatus::reached;
  return real_rtEventQueryStatus(event, &status) == ok && status == EventStatus::pending;
}

std::optional<Nanos> time_between(Event start, Event end) {
  float milliseconds = 0;
  if (times_need_fetching || real_rtEventElapsedTime(&milliseconds, start, end) != ok) {
    // On a 310P or a first 910, a reached event has no time until somebody has waited for it.
    if (real_rtEventSynchronize(end) != ok || real_rtEventElapsedTime(&milliseconds, start, end) != ok)
      return std::nullopt;
    times_need_fetching = true;
  }
  if (!(milliseconds >= 0 && milliseconds < 1e9F)) return std::nullopt;
  return static_cast<Nanos>(static_cast<double>(milliseconds) * millisecond);
}

}  // namespace vnpu::limiter::runtime_calls
