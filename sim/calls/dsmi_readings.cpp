// This file answers the memory queries of DSMI. Their first argument is a logic id.
#include <algorithm>

#include "abi/dsmi.hpp"
#include "sim/calls/dcmi_handlers.hpp"

namespace vnpu::sim {
namespace {

constexpr std::uint64_t kib = 1024;

// DSMI tells the same facts as DCMI's handler, in other units and layouts.
template <typename Facts, typename Convert>
int give_converted(Call& call, int (*handler)(Call&), Convert convert) {
  if (handler(call) != dcmi::kOk) return hal::not_supported;
  return call.give(convert(call.result.as<Facts>()));
}

int dsmi_hbm(Call& call) {
  if (call.model().family == Family::ascend950) return hal::not_supported;
  return give_converted<dcmi::HbmInfo>(call, handlers::hbm_info, [](dcmi::HbmInfo info) {
    info.memory_size *= kib;
    info.memory_usage *= kib;
    return info;
  });
}

int dsmi_hbm_of_950(Call& call) {
  if (call.arg(1) != dsmi::main_command_memory || call.arg(2) != dsmi::sub_command_hbm ||
      call.model().family != Family::ascend950) {
    return hal::not_supported;
  }
  return give_converted<dcmi::HbmInfo>(call, handlers::hbm_info, [](const dcmi::HbmInfo& info) {
    return dsmi::HbmSizes{.total = static_cast<std::uint32_t>(info.memory_size * kib),
                          .used = static_cast<std::uint32_t>(info.memory_usage * kib)};
  });
}

int dsmi_ddr(Call& call) {
  const std::uint64_t units_per_mib = call.model().family == Family::ascend310p ? kib : 1;
  return give_converted<dcmi::MemoryInfo>(call, handlers::ddr_info, [&](const dcmi::MemoryInfo& info) {
    return dsmi::MemoryInfo{info.memory_size * units_per_mib, info.freq, info.utilization};
  });
}

int dsmi_ddr_v2(Call& call) {
  return give_converted<dcmi::MemoryInfo>(call, handlers::ddr_info, [](const dcmi::MemoryInfo& info) {
    return dsmi::MemoryInfoV2{.memory_size = info.memory_size * kib,
                              .memory_available = info.memory_available * kib,
                              .freq = info.freq,
                              .hugepagesize = info.hugepagesize,
                              .hugepages_total = info.hugepages_total,
                              .hugepages_free = info.hugepages_free};
  });
}

int dsmi_rate(Call& call) { return handlers::utilization(call) == dcmi::kOk ? hal::ok : hal::not_supported; }

struct DsmiFunction {
  std::string_view name;
  int (*handler)(Call&);
};

constexpr DsmiFunction dsmi_functions[] = {{"dsmi_get_hbm_info", dsmi_hbm},
                                           {"dsmi_get_device_info", dsmi_hbm_of_950},
                                           {"dsmi_get_memory_info", dsmi_ddr},
                                           {"dsmi_get_memory_info_v2", dsmi_ddr_v2},
                                           {"dsmi_get_device_utilization_rate", dsmi_rate}};

}  // namespace

int answer_dsmi(Call& call) {
  const auto* function = std::ranges::find(dsmi_functions, call.request.name(), &DsmiFunction::name);
  if (function == std::end(dsmi_functions)) return hal::not_supported;
  call.device = call.device_at(call.arg(0));
  return call.device < 0 ? hal::invalid_device : function->handler(call);
}

void add_dsmi_names(std::vector<std::string>& names) {
  for (const DsmiFunction& function : dsmi_functions) names.emplace_back(function.name);
}

}  // namespace vnpu::sim
