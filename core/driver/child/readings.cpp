#include "core/driver/child/readings.hpp"

#include <algorithm>

namespace vnpu {
namespace {

constexpr int bytes_per_mib_shift = 20;

}  // namespace

MemoryFigures memory_of(const DcmiLibrary& dcmi, const ChipAddress& at) {
  dcmi::HbmInfo hbm{};
  if (dcmi.call_on(at, DCMI(dcmi_get_device_hbm_info), DCMI(dcmiv2_get_device_hbm_info), &hbm).ok() &&
      hbm.memory_size != 0) {
    return {hbm.memory_size << bytes_per_mib_shift,
            static_cast<std::int64_t>(hbm.memory_usage << bytes_per_mib_shift), true};
  }
  dcmi::MemoryInfo ddr{};
  if (dcmi.is_v2() || !dcmi.call(DCMI(dcmi_get_device_memory_info_v3), at.card, at.index, &ddr).ok())
    return {};
  const std::uint64_t used = ddr.memory_size - std::min(ddr.memory_available, ddr.memory_size);
  return {ddr.memory_size << bytes_per_mib_shift, static_cast<std::int64_t>(used << bytes_per_mib_shift)};
}

std::optional<std::vector<ProcessMemory>> processes_on(const DcmiLibrary& dcmi, const ChipAddress& at) {
  // The call takes no capacity. The open driver writes at most kMaxProcesses; closed ones get ample room.
  std::vector<dcmi::ProcMemInfo> entries(std::size_t{16} * dcmi::kMaxProcesses);
  int count = 0;
  if (!dcmi.call_on(at, DCMI(dcmi_get_device_resource_info), DCMI(dcmiv2_get_device_proc_mem_info),
                    entries.data(), &count)
           .ok()) {
    return std::nullopt;
  }
  entries.resize(std::min<std::size_t>(std::max(count, 0), entries.size()));
  std::vector<ProcessMemory> processes(entries.size());
  std::ranges::transform(entries, processes.begin(), [](const dcmi::ProcMemInfo& entry) {
    return ProcessMemory{entry.proc_id, entry.proc_mem_usage};
  });
  return processes;
}

ChipReadings query_readings(const DcmiLibrary& dcmi, const ChipAddress& chip, ReadingScope /*scope*/) {
  const auto sensor = [&](auto v1, auto v2) {
    int value = 0;
    return dcmi.call_on(chip, v1, v2, &value).ok() ? value : -1;
  };
  const auto rate = [&](int kind) {
    std::uint32_t percent = 0;
    const bool ok = dcmi.call_on(chip, DCMI(dcmi_get_device_utilization_rate),
                                 DCMI(dcmiv2_get_device_utilization_rate), kind, &percent)
                        .ok();
    return ok && percent <= 100 ? static_cast<int>(percent) : -1;
  };
  const auto processes = processes_on(dcmi, chip);
  return {.temperature = sensor(DCMI(dcmi_get_device_temperature), DCMI(dcmiv2_get_device_temperature)),
          .power_deciwatts = sensor(DCMI(dcmi_get_device_power_info), DCMI(dcmiv2_get_device_power_info)),
          .aicore_percent = rate(dcmi::kRateAiCore),
          .vector_percent = rate(dcmi::kRateVector),
          .overall_percent = rate(dcmi::kRateNpu),
          .used_memory_bytes = memory_of(dcmi, chip).used,
          .processes = processes.value_or(std::vector<ProcessMemory>()),
          .lists_processes = processes.has_value()};
}

}  // namespace vnpu
