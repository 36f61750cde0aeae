// A driver and a runtime that do nothing, so that all the time measured is the limiters'.

#include "bench/allocation/no_cost_stack.hpp"

namespace vnpu {
namespace {

std::uintptr_t last_address = 0x1000'0000'0000;

hal::Status allocate(void** address, std::uint64_t size, std::uint64_t) {
  *address = reinterpret_cast<void*>(last_address += size);
  return hal::ok;
}

hal::Status free_block(void*) { return hal::ok; }
cann::Status launch(void*, std::uint32_t, std::uint32_t, cann::Stream) { return cann::ok; }

}  // namespace

bench::EntryPoints bench::bare_entry_points() { return {allocate, free_block, launch}; }

namespace hal {

Status halMemAlloc(void** address, std::uint64_t size, std::uint64_t flag) {
  return allocate(address, size, flag);
}
Status halMemFree(void*) { return ok; }

Status drvDeviceGetPhyIdByIndex(std::uint32_t logic_id, std::uint32_t* physical_id) {
  *physical_id = logic_id;
  return ok;
}

}  // namespace hal

namespace cann {

Status rtKernelLaunchEx(void*, std::uint32_t, std::uint32_t, Stream) { return ok; }
Status rtStreamGetCaptureInfo(Stream, CaptureStatus*, Model*) { return ok; }
Status rtEventDestroy(Event) { return ok; }
Status rtEventRecord(Event, Stream) { return ok; }

Status rtEventQueryStatus(Event, EventStatus* status) {
  *status = EventStatus::reached;
  return ok;
}

Status rtGetDevice(std::int32_t* device) {
  *device = 0;
  return ok;
}

Status rtGetVisibleDeviceIdByLogicDeviceId(std::int32_t user_id, std::int32_t* logic_id) {
  *logic_id = user_id;
  return ok;
}

Status rtEventCreateExWithFlag(Event* event, std::uint32_t) {
  *event = &last_address;
  return ok;
}

Status rtEventElapsedTime(float* milliseconds, Event, Event) {
  *milliseconds = 0;
  return ok;
}

}  // namespace cann
}  // namespace vnpu
