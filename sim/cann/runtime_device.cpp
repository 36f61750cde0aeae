// libruntime.so: choosing and resetting devices.
#include <cstdio>
#include <cstdlib>
#include <map>
#include <vector>

#include "sim/cann/runtime.hpp"
#include "sim/driver/channel.hpp"
#include "sim/driver/process_state.hpp"

namespace vnpu::cann {
namespace {

struct Devices {
  bool listed = false;
  std::vector<std::uint32_t> logic_ids;  // By user id.
  std::map<std::uint32_t, int> references;
  sim::Family family{};

  void after_fork() {}
};
using LockedDevices = sim::Locked<Devices>;

thread_local std::int32_t current_user_id = -1;

[[gnu::constructor]] void guard_devices() { LockedDevices::guard_forks(); }

// The list must ascend, and it ends at the first item that is no device.
std::vector<std::uint32_t> visible_devices(std::uint32_t count) {
  std::vector<std::uint32_t> ids;
  const char* text = std::getenv("ASCEND_RT_VISIBLE_DEVICES");
  for (std::uint32_t id = 0; text == nullptr && id < count; ++id) ids.push_back(id);
  while (text != nullptr && *text >= '0' && *text <= '9') {
    char* end = nullptr;
    const unsigned long id = std::strtoul(text, &end, 10);
    if (id >= count || (*end != ',' && *end != '\0')) break;
    if (!ids.empty() && id <= ids.back()) return {};
    ids.push_back(static_cast<std::uint32_t>(id));
    text = *end == ',' ? end + 1 : nullptr;
  }
  return ids;
}

Status list_devices(Devices& devices) {
  if (devices.listed) return ok;
  std::uint32_t count = 0;
  if (const hal::Status status = sim::drvGetDevNum(&count); status != hal::ok) return from_hal(status);
  if (const hal::Status status = sim::query_driver("chip_family", {}, devices.family))
    return from_hal(status);
  devices.logic_ids = visible_devices(count);
  devices.listed = true;
  return ok;
}

Status reset_device(std::int32_t user_id, bool force) {
  std::uint32_t logic_id = 0;
  if (const Status status = to_logic_id(user_id, logic_id); status != ok) return status;
  {
    const LockedDevices devices;
    int& references = devices->references[logic_id];
    if (references == 0) return no_context;
    references = force ? 0 : references - 1;
    if (references > 0) return ok;
  }
  destroy_streams_on(logic_id);
  destroy_events_on(logic_id);
  hal::CloseOptions options{hal::close_everything};
  return from_hal(hal::halDeviceClose(logic_id, &options));
}

}  // namespace

Status from_hal(hal::Status status) {
  switch (status) {
    case hal::ok:
      return ok;
    case hal::out_of_memory:
      return out_of_memory;
    case hal::not_supported:
      return not_supported;
    case hal::invalid_value:
      return invalid_parameter;
    case hal::invalid_device:
      return invalid_device;
    default:
      return driver_error;
  }
}

Status to_logic_id(std::int64_t user_id, std::uint32_t& logic_id) {
  const LockedDevices devices;
  if (const Status status = list_devices(*devices); status != ok) return status;
  if (user_id < 0 || user_id >= std::ssize(devices->logic_ids)) return invalid_device;
  logic_id = devices->logic_ids[user_id];
  return ok;
}

Status current_logic_id(std::uint32_t& logic_id) {
  if (current_user_id < 0) return no_context;
  const LockedDevices devices;
  logic_id = devices->logic_ids[current_user_id];
  return devices->references[logic_id] > 0 ? ok : no_context;
}

sim::Family chip_family() {
  const LockedDevices devices;
  std::ignore = list_devices(*devices);
  return devices->family;
}

extern "C" {

Status rtGetDeviceCount(std::int32_t* count) {
  if (count == nullptr) return invalid_parameter;
  const LockedDevices devices;
  const Status status = list_devices(*devices);
  *count = static_cast<std::int32_t>(devices->logic_ids.size());
  return status;
}

Status rtSetDevice(std::int32_t device) {
  std::uint32_t logic_id = 0;
  if (const Status status = to_logic_id(device, logic_id); status != ok) return status;
  if (const hal::Status status = sim::halDeviceOpen(logic_id, nullptr, nullptr)) return from_hal(status);
  ++LockedDevices()->references[logic_id];
  current_user_id = device;
  return ok;
}

Status rtDeviceReset(std::int32_t device) { return reset_device(device, false); }
Status rtDeviceResetEx(std::int32_t device) { return reset_device(device, false); }
Status rtDeviceResetWithoutTsd(std::int32_t device) { return reset_device(device, false); }
Status rtsResetDevice(std::int32_t device) { return reset_device(device, false); }
Status rtDeviceResetForce(std::int32_t device) { return reset_device(device, true); }

Status rtGetDevice(std::int32_t* device) {
  if (device == nullptr) return invalid_parameter;
  std::uint32_t logic_id = 0;
  const Status status = current_logic_id(logic_id);
  if (status == ok) *device = current_user_id;
  return status;
}

Status rtGetVisibleDeviceIdByLogicDeviceId(std::int32_t user_id, std::int32_t* logic_id) {
  if (logic_id == nullptr) return invalid_parameter;
  std::uint32_t found = 0;
  const Status status = to_logic_id(user_id, found);
  if (status == ok) *logic_id = static_cast<std::int32_t>(found);
  return status;
}

// It reads the HAL itself and does not pass through rtMemGetInfoEx.
Status rtsDeviceGetInfo(std::uint32_t device, std::uint32_t attribute, std::int64_t* value) {
  if (value == nullptr) return invalid_parameter;
  if (attribute != attribute_total_memory) return not_supported;
  std::uint32_t logic_id = 0;
  std::size_t free = 0;
  std::size_t total = 0;
  Status status = to_logic_id(device, logic_id);
  if (status == ok) status = memory_sizes(logic_id, memory_hbm, &free, &total);
  if (status == ok) *value = static_cast<std::int64_t>(total);
  return status;
}

Status rtGetSocVersion(char* name, std::uint32_t size) {
  constexpr const char* by_family[] = {"310", "310B", "310P", "910", "910B", "910_93", "950"};
  if (name == nullptr) return invalid_parameter;
  std::snprintf(name, size, "Ascend%s", by_family[static_cast<int>(chip_family())]);
  return ok;
}

}  // extern "C"
}  // namespace vnpu::cann
