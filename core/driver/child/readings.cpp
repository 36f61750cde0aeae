#include "core/driver/child/readings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <span>

#include "abi/dcmi_readings.hpp"
#include "core/driver/child/link_readings.hpp"

namespace vnpu {
namespace {

constexpr int bytes_per_mib_shift = 20;
// DCMI asks about each process in turn, and fails the whole list if one of them ends meanwhile.
constexpr int attempts_to_list_processes = 3;

template <std::size_t Size>
std::string_view text_in(const char (&field)[Size]) {
  return {field, ::strnlen(field, Size)};
}

// Calls a function that gives one number, and returns that number or -1.
template <class Value, class V1, class V2, class... Arguments>
int read_number(const DcmiLibrary& dcmi, const ChipAddress& at, V1 v1, V2 v2, Arguments... arguments) {
  Value value{};
  return dcmi.call_on(at, v1, v2, arguments..., &value).ok() ? static_cast<int>(value) : -1;
}

int read_percent(const DcmiLibrary& dcmi, const ChipAddress& at, dcmi::Rate kind) {
  const int percent = read_number<std::uint32_t>(dcmi, at, DCMI(dcmi_get_device_utilization_rate),
                                                 DCMI(dcmiv2_get_device_utilization_rate), kind);
  return percent >= 0 && percent <= 100 ? percent : -1;
}

// On a card with two 310P chips, only the card's controller measures power, and it does so for the whole
// card.
int read_power(const DcmiLibrary& dcmi, const ChipAddress& at) {
  int deciwatts =
      read_number<int>(dcmi, at, DCMI(dcmi_get_device_power_info), DCMI(dcmiv2_get_device_power_info));
  if (deciwatts >= 0 || dcmi.is_v2()) return deciwatts;
  return dcmi.call(DCMI(dcmi_mcu_get_power_info), at.card, &deciwatts).ok() ? deciwatts : -1;
}

std::string read_full_name(const DcmiLibrary& dcmi, const ChipAddress& at) {
  const auto joined = [](const auto& info) {
    return fmt::format("{}-{}-{}", text_in(info.chip_name), text_in(info.chip_type), text_in(info.chip_ver));
  };
  dcmi::ChipInfoV2 newer{};
  if (dcmi.call_on(at, DCMI(dcmi_get_device_chip_info_v2), DCMI(dcmiv2_get_device_chip_info), &newer).ok())
    return joined(newer);
  dcmi::ChipInfo older{};
  return !dcmi.is_v2() && dcmi.call(DCMI(dcmi_get_device_chip_info), at.card, at.index, &older).ok()
             ? joined(older)
             : "";
}

// The label comes over the card's slow management bus and never changes, so each chip is asked once.
const std::string& serial_number_of(const DcmiLibrary& dcmi, const ChipAddress& at) {
  static std::map<int, std::string> known;
  const auto [entry, is_new] = known.try_emplace(at.id);
  if (is_new) {
    dcmi::ElabelInfo label{};
    const DcmiResult result = dcmi.is_v2() ? dcmi.call(DCMI(dcmiv2_get_device_elabel_info), at.logic, &label)
                                           : dcmi.call(DCMI(dcmi_get_card_elabel_v2), at.card, &label);
    if (result.ok()) entry->second = text_in(label.serial_number);
  }
  return entry->second;
}

std::vector<std::uint32_t> read_error_codes(const DcmiLibrary& dcmi, const ChipAddress& at) {
  std::vector<std::uint32_t> codes(dcmi::kMaxErrorCodes);
  int count = 0;
  const DcmiResult result =
      dcmi.call_on(at, DCMI(dcmi_get_device_errorcode_v2), DCMI(dcmiv2_get_device_error_code_list), &count,
                   codes.data(), dcmi::kMaxErrorCodes);
  codes.resize(result.ok() ? std::clamp(count, 0, dcmi::kMaxErrorCodes) : 0);
  return codes;
}

std::map<int, int> read_slice_load(const DcmiLibrary& dcmi, const ChipAddress& at) {
  const auto ask = [&](std::uint32_t question, auto& answer) {
    std::uint32_t size = sizeof answer;
    return dcmi.call(DCMI(dcmi_get_device_info), at.card, at.index, dcmi::kMainVdev, question, &answer, &size)
        .ok();
  };
  std::map<int, int> load;
  dcmi::SocTotalResource total{};
  if (!ask(dcmi::kSubVdevTotal, total)) return load;
  for (const std::uint32_t id :
       std::span(total.vdev_id, std::min<std::size_t>(total.vdev_num, std::size(total.vdev_id)))) {
    dcmi::VdevQuery query{.vdev_id = id};
    const std::uint32_t& percent = query.query_info.computing.vdev_aicore_utilization;
    if (ask(dcmi::kSubVdevActivity, query) && percent <= 100)
      load[static_cast<int>(id)] = static_cast<int>(percent);
  }
  return load;
}

ChipSensors read_sensors(const DcmiLibrary& dcmi, const ChipAddress& at) {
  ChipSensors sensors{.full_name = read_full_name(dcmi, at),
                      .serial_number = serial_number_of(dcmi, at),
                      .centivolts = read_number<std::uint32_t>(dcmi, at, DCMI(dcmi_get_device_voltage),
                                                               DCMI(dcmiv2_get_device_voltage)),
                      .aicore_megahertz = read_number<std::uint32_t>(
                          dcmi, at, DCMI(dcmi_get_device_frequency), DCMI(dcmiv2_get_device_frequency),
                          dcmi::kFrequencyAiCore),
                      .cube_percent = read_percent(dcmi, at, dcmi::kRateCube),
                      .error_codes = read_error_codes(dcmi, at)};
  dcmi::HbmInfo hbm{};
  if (dcmi.call_on(at, DCMI(dcmi_get_device_hbm_info), DCMI(dcmiv2_get_device_hbm_info), &hbm).ok() &&
      hbm.memory_size != 0) {
    sensors.hbm_percent = read_percent(dcmi, at, dcmi::kRateHbm);
    sensors.hbm_temperature = hbm.temp;
    sensors.hbm_bandwidth_percent = static_cast<int>(hbm.bandwidth_util_rate);
  }
  const int network = read_number<dcmi::NetworkHealth>(dcmi, at, DCMI(dcmi_get_device_network_health),
                                                       DCMI(dcmiv2_get_device_network_health));
  if (network >= 0)
    sensors.network_healthy =
        network == dcmi::kNetworkReachable || network == dcmi::kNetworkNotYetTested ? 1 : 0;
  if (sensors.full_name.starts_with("310P")) sensors.slice_aicore_percent = read_slice_load(dcmi, at);
  return sensors;
}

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
  for (int attempt = 1;; ++attempt) {
    const DcmiResult result = dcmi.call_on(at, DCMI(dcmi_get_device_resource_info),
                                           DCMI(dcmiv2_get_device_proc_mem_info), entries.data(), &count);
    if (result.ok()) break;
    if (result.code == dcmi::kUnsupported || attempt == attempts_to_list_processes) return std::nullopt;
  }
  entries.resize(std::min<std::size_t>(std::max(count, 0), entries.size()));
  std::vector<ProcessMemory> processes(entries.size());
  std::ranges::transform(entries, processes.begin(), [](const dcmi::ProcMemInfo& entry) {
    return ProcessMemory{entry.proc_id, entry.proc_mem_usage};
  });
  return processes;
}

ChipReadings query_readings(const DcmiLibrary& dcmi, const ChipAddress& chip, ReadingScope scope) {
  if (scope == ReadingScope::counters) return {.counters = query_counters(dcmi, chip)};
  if (scope == ReadingScope::bandwidth) return {.bandwidth = query_bandwidth(dcmi, chip)};
  const auto processes = processes_on(dcmi, chip);
  return {.temperature = read_number<int>(dcmi, chip, DCMI(dcmi_get_device_temperature),
                                          DCMI(dcmiv2_get_device_temperature)),
          .power_deciwatts = read_power(dcmi, chip),
          .aicore_percent = read_percent(dcmi, chip, dcmi::kRateAiCore),
          .vector_percent = read_percent(dcmi, chip, dcmi::kRateVector),
          .overall_percent = read_percent(dcmi, chip, dcmi::kRateNpu),
          .used_memory_bytes = memory_of(dcmi, chip).used,
          .processes = processes.value_or(std::vector<ProcessMemory>()),
          .lists_processes = processes.has_value(),
          .sensors = scope == ReadingScope::sensors ? read_sensors(dcmi, chip) : ChipSensors()};
}

}  // namespace vnpu
