// These are the ways in which the host waits for the device, and in which a stream waits for another. The
// last column names the parameter that is the stream. The hooks sharpen the measurements and hand the chip
// over sooner, but the limits hold without them.

#include "libvnpu/compute/hook_support.hpp"

namespace vnpu::cann {
namespace {

Status host_waits_for_stream(Stream stream, const auto& real_call) {
  limiter::process_metering.before_stream_wait(stream);
  const Status status = real_call();
  if (status == ok) limiter::process_metering.after_stream_wait(stream);
  return status;
}

Status host_waits_for_event(const auto& real_call) {
  const Status status = real_call();
  if (status == ok) limiter::process_metering.after_event_wait();
  return status;
}

Status host_waits_for_device(const auto& real_call) {
  limiter::process_metering.before_device_wait();
  const Status status = real_call();
  if (status == ok) limiter::process_metering.after_device_wait();
  return status;
}

Status stream_waits_for_event(Stream stream, const auto& real_call) {
  limiter::process_metering.before_stream_blocks(stream, false);
  return real_call();
}

Status stream_waits_for_notify(Stream stream, const auto& real_call) {
  limiter::process_metering.before_stream_blocks(stream, true);
  return real_call();
}

}  // namespace

VNPU_HOOK(aclrtSynchronizeStreamImpl, 1, host_waits_for_stream, a0)
VNPU_HOOK(aclrtSynchronizeStreamWithTimeoutImpl, 2, host_waits_for_stream, a0)
VNPU_HOOK(rtStreamSynchronize, 1, host_waits_for_stream, a0)
VNPU_HOOK(rtStreamSynchronizeWithTimeout, 2, host_waits_for_stream, a0)
VNPU_HOOK(rtsStreamSynchronize, 2, host_waits_for_stream, a0)

VNPU_HOOK(aclrtSynchronizeEventImpl, 1, host_waits_for_event)
VNPU_HOOK(aclrtSynchronizeEventWithTimeoutImpl, 2, host_waits_for_event)
VNPU_HOOK(rtEventSynchronizeWithTimeout, 2, host_waits_for_event)
VNPU_HOOK(rtsEventSynchronize, 2, host_waits_for_event)

VNPU_HOOK(aclrtSynchronizeDeviceImpl, 0, host_waits_for_device)
VNPU_HOOK(aclrtSynchronizeDeviceWithTimeoutImpl, 1, host_waits_for_device)
VNPU_HOOK(rtDeviceSynchronize, 0, host_waits_for_device)
VNPU_HOOK(rtDeviceSynchronizeWithTimeout, 1, host_waits_for_device)
VNPU_HOOK(rtsDeviceSynchronize, 1, host_waits_for_device)

VNPU_HOOK(aclrtStreamWaitEventImpl, 2, stream_waits_for_event, a0)
VNPU_HOOK(aclrtStreamWaitEventWithTimeoutImpl, 3, stream_waits_for_event, a0)
VNPU_HOOK(aclrtStreamWaitEventWithFlagImpl, 4, stream_waits_for_event, a0)
VNPU_HOOK(rtStreamWaitEvent, 2, stream_waits_for_event, a0)
VNPU_HOOK(rtStreamWaitEventWithTimeout, 3, stream_waits_for_event, a0)
VNPU_HOOK(rtStreamWaitEventWithFlag, 4, stream_waits_for_event, a0)
VNPU_HOOK(rtsEventWait, 3, stream_waits_for_event, a0)

VNPU_HOOK(aclrtWaitAndResetNotifyImpl, 3, stream_waits_for_notify, a1)
VNPU_HOOK(rtNotifyWait, 2, stream_waits_for_notify, a1)
VNPU_HOOK(rtNotifyWaitWithTimeOut, 3, stream_waits_for_notify, a1)
VNPU_HOOK(rtsNotifyWaitAndReset, 3, stream_waits_for_notify, a1)

}  // namespace vnpu::cann
