// These are the memory queries of libdcmi.so. As in the real library, their figures come from DSMI through
// the dynamic loader. The daemon first gets the call under its DCMI name, so that it can count or fail it.
#pragma GCC visibility push(default)
#include "abi/dcmi.hpp"
#pragma GCC visibility pop

#include "abi/dsmi.hpp"
#include "sim/driver/channel.hpp"
#include "sim/driver/dcmi_exchange.hpp"
#include "sim/machine/models.hpp"

namespace vnpu::dcmi {
namespace {

constexpr std::uint64_t kib_per_mib = 1024;

int code_of_dsmi(hal::Status status) {
  if (status == hal::ok) return kOk;
  return status == hal::not_supported ? kUnsupported : kInternalError;
}

// On A2 and A3 chips, DCMI rounds these sizes up to the size of a template, and counts the rest as used.
void round_up_to_template(HbmInfo& info) {
  constexpr std::pair<std::uint64_t, std::uint64_t> rounded_mib[] = {
      {7168, 8192}, {7680, 8192}, {14336, 16384}, {15360, 16384}, {30720, 32768}};
  for (const auto& [real, shown] : rounded_mib) {
    if (info.memory_size != real) continue;
    info.memory_size = shown;
    info.memory_usage += shown - real;
  }
}

hal::Status read_hbm_of_950(int logic_id, HbmInfo& info) {
  dsmi::HbmSizes sizes{};
  std::uint32_t size = sizeof sizes;
  const hal::Status status =
      dsmi::dsmi_get_device_info(logic_id, dsmi::main_command_memory, dsmi::sub_command_hbm, &sizes, &size);
  info.memory_size = sizes.total;
  info.memory_usage = sizes.used;
  return status;
}

int query_hbm(const char* function, const Args& args, HbmInfo* info) {
  if (info == nullptr) return kInvalidParameter;
  sim::Reply reply;
  if (const int code = exchange(function, args, reply); code != kOk) return code;
  dsmi::HbmInfo read{reply.payload.as<HbmInfo>()};
  sim::Family family{};
  hal::Status status = sim::query_driver("chip_family", {}, family);
  if (status != hal::ok) return code_of_dsmi(status);
  status = family == sim::Family::ascend950 ? read_hbm_of_950(reply.logic_id, read)
                                            : dsmi::dsmi_get_hbm_info(reply.logic_id, &read);
  read.memory_size /= kib_per_mib;
  read.memory_usage /= kib_per_mib;
  if (family == sim::Family::a2 || family == sim::Family::a3) round_up_to_template(read);
  if (status == hal::ok) *info = static_cast<const HbmInfo&>(read);
  return code_of_dsmi(status);
}

int read_ddr(int logic_id, MemoryInfo& info) {
  dsmi::MemoryInfoV2 read{};
  if (const int code = code_of_dsmi(dsmi::dsmi_get_memory_info_v2(logic_id, &read)); code != kOk) return code;
  const std::uint64_t used = read.memory_size - read.memory_available;
  info = {.memory_size = read.memory_size / kib_per_mib,
          .memory_available = read.memory_available / kib_per_mib,
          .freq = read.freq,
          .hugepagesize = read.hugepagesize,
          .hugepages_total = read.hugepages_total,
          .hugepages_free = read.hugepages_free,
          .utilization = static_cast<uint32_t>(read.memory_size == 0 ? 0 : used * 100 / read.memory_size)};
  return kOk;
}

int query_rate(const char* function, const Args& args, uint32_t* percent) {
  if (percent == nullptr) return kInvalidParameter;
  sim::Reply reply;
  if (const int code = exchange(function, args, reply); code != kOk) return code;
  if (args[2] == kRateHbm)
    return code_of_dsmi(dsmi::dsmi_get_device_utilization_rate(reply.logic_id, kRateHbm, percent));
  MemoryInfo ddr{.utilization = reply.payload.as<uint32_t>()};
  const int code = args[2] == kRateDdr ? read_ddr(reply.logic_id, ddr) : kOk;
  *percent = ddr.utilization;
  return code;
}

}  // namespace

extern "C" {

int dcmi_get_device_hbm_info(int card, int device, HbmInfo* info) {
  return query_hbm(__func__, {card, device}, info);
}
int dcmi_get_hbm_info(int card, int device, HbmInfo* info) {
  return query_hbm(__func__, {card, device}, info);
}
int dcmiv2_get_device_hbm_info(int dev, HbmInfo* info) { return query_hbm(__func__, {dev}, info); }

int dcmi_get_device_memory_info_v3(int card, int device, MemoryInfo* info) {
  if (info == nullptr) return kInvalidParameter;
  sim::Reply reply;
  const int code = exchange(__func__, {card, device}, reply);
  return code == kOk ? read_ddr(reply.logic_id, *info) : code;
}

int dcmi_get_device_utilization_rate(int card, int device, int rate, uint32_t* percent) {
  return query_rate(__func__, {card, device, rate}, percent);
}
int dcmiv2_get_device_utilization_rate(int dev, int rate, uint32_t* percent) {
  return query_rate(__func__, {dev, 0, rate}, percent);
}

}  // extern "C"
}  // namespace vnpu::dcmi
