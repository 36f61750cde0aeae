// DCMI: memory, load, power and errors.
#include <cmath>

#include "abi/dcmi_readings.hpp"
#include "sim/calls/dcmi_handlers.hpp"

namespace vnpu::sim::handlers {
namespace {

std::uint32_t memory_percent(const Call& call) {
  const std::uint64_t total = call.machine.total_memory(call.device);
  return static_cast<std::uint32_t>((total - call.machine.free_memory(call.device)) * 100 / total);
}

std::uint32_t core_percent(const Call& call) {
  if (const std::optional<int> fixed = call.chip().utilization) return *fixed;
  Machine& machine = call.machine;
  machine.catch_up(monotonic_ns());
  double load = machine.timeline(call.device).load();
  for (const Slice& slice : machine.slices_on(call.device)) {
    load += machine.timeline(slice.id).load() * slice.shape->cores / machine.model.cores;
  }
  return static_cast<std::uint32_t>(std::lround(load * 100));
}

}  // namespace

int error_codes(Call& call) {
  return call.chip().error_code == 0 ? dcmi::kOk : call.give(call.chip().error_code);
}

int hbm_info(Call& call) {
  if (!call.model().has_hbm()) return dcmi::kUnsupported;
  const std::uint64_t total = call.machine.total_memory(call.device);
  return call.give(dcmi::HbmInfo{.memory_size = total / mib,
                                 .freq = 1600,
                                 .memory_usage = (total - call.machine.free_memory(call.device)) / mib,
                                 .temp = call.chip().temperature});
}

int ddr_info(Call& call) {
  if (call.model().has_hbm()) return dcmi::kUnsupported;
  return call.give(dcmi::MemoryInfo{.memory_size = call.machine.total_memory(call.device) / mib,
                                    .memory_available = call.machine.free_memory(call.device) / mib,
                                    .freq = 451,
                                    .hugepagesize = 2048,
                                    .utilization = memory_percent(call)});
}

int utilization(Call& call) {
  const bool hbm = call.model().has_hbm();
  switch (call.arg(2)) {
    case dcmi::kRateDdr:
      return hbm ? dcmi::kUnsupported : call.give(memory_percent(call));
    case dcmi::kRateHbm:
      return hbm ? call.give(memory_percent(call)) : dcmi::kUnsupported;
    case dcmi::kRateAiCore:
    case dcmi::kRateVector:
      return call.give(core_percent(call));
    case dcmi::kRateNpu:
    case dcmi::kRateCube:
      return hbm ? call.give(core_percent(call)) : dcmi::kUnsupported;
    case dcmi::kRateAiCpu:
    case dcmi::kRateControlCpu:
    case dcmi::kRateDdrBandwidth:
    case dcmi::kRateHbmBandwidth:
      return call.give(0U);
    default:
      return dcmi::kInvalidParameter;
  }
}

int power(Call& call) {
  const bool second_die = call.model().family == Family::a3 && call.chip().position % 2 == 1;
  if (second_die || call.model().key == "300I-Duo") return dcmi::kUnsupported;
  return call.give(call.chip().power_deciwatts);
}

// Only the controller of a 310 or 310P card answers, with the power of all the card's chips.
int card_power(Call& call) {
  const std::vector<int> devices = devices_on_card(call, call.arg(0));
  if (devices.empty()) return dcmi::kInvalidParameter;
  if (call.model().has_hbm() || call.model().system_on_chip) return dcmi::kUnsupported;
  int deciwatts = 0;
  for (const int device : devices) deciwatts += call.machine.chip_of(device).power_deciwatts;
  return call.give(deciwatts);
}

int voltage(Call& call) { return call.give(85U); }

int frequency(Call& call) {
  if (call.arg(2) != dcmi::kFrequencyAiCore) return dcmi::kUnsupported;
  return call.give(call.model().has_hbm() ? 1800U : 1080U);
}

int process_memory(Call& call) {
  std::vector<dcmi::ProcMemInfo> entries;
  for (const auto& process : call.machine.processes()) {
    if (!call.caller.exempt && process->container != call.caller.container) continue;
    for (const auto& [device, bytes] : process->memory) {
      const bool here = device == call.device || call.machine.chip_of(device).id == call.device;
      if (here && entries.size() < dcmi::kMaxProcesses) entries.push_back({process->pid, bytes});
    }
  }
  return call.give_list(entries);
}

}  // namespace vnpu::sim::handlers
