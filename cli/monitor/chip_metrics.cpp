#include <algorithm>
#include <set>

#include "cli/monitor/metric_groups.hpp"

namespace vnpu {
namespace {

constexpr std::size_t most_error_codes = 10;  // npu-exporter has names for this many.

// Writes the series of one chip, and leaves out those for which the chip has no reading.
struct ChipSeries {
  void add(std::string_view name, std::string_view help, double value, const Labels& more = {}) const {
    if (value >= 0) page.add(name, help, labels + more, value);
  }

  void add_all(const std::string& start, std::string_view help, const NamedFigures& figures,
               const Labels& more = {}) const {
    for (const auto& [ending, value] : figures) add(start + ending, help, value, more);
  }

  Exposition& page;
  Labels labels;
};

void add_load(const ChipSurvey& chip, const ChipSeries& series) {
  const ChipReadings& now = chip.readings;
  series.add("npu_chip_info_utilization", "AI Core use in percent.", now.aicore_percent);
  series.add("npu_chip_info_vector_utilization", "Vector core use in percent.", now.vector_percent);
  series.add("npu_chip_info_cube_utilization", "Cube unit use in percent.", now.sensors.cube_percent);
  series.add("npu_chip_info_overall_utilization", "Use of the whole chip in percent.", now.overall_percent);
  const std::string memory = chip.chip.has_hbm ? "npu_chip_info_hbm" : "npu_chip_info";
  series.add(memory + "_used_memory", "Memory in use, in MiB.",
             static_cast<double>(now.used_memory_bytes >> 20));
  if (chip.chip.memory_bytes != 0)
    series.add(memory + "_total_memory", "Memory in MiB.", static_cast<double>(chip.chip.memory_bytes >> 20));
  series.add("npu_chip_info_hbm_utilization", "HBM in use, in percent.", now.sensors.hbm_percent);
  series.add("npu_chip_info_hbm_bandwidth_utilization", "Use of the HBM's bandwidth in percent.",
             now.sensors.hbm_bandwidth_percent);
  if (!now.lists_processes) return;
  std::set<int> pids;
  for (const ProcessMemory& process : now.processes) pids.insert(process.pid);
  series.add("npu_chip_info_process_info_num", "Processes that use the chip.",
             static_cast<double>(pids.size()));
}

void add_condition(const ChipSurvey& chip, const ChipSeries& series) {
  const ChipSensors& sensors = chip.readings.sensors;
  series.add("npu_chip_info_health_status", "1 if the chip is healthy, else 0.",
             chip.state.health == 0 ? 1 : 0);
  series.add("npu_chip_info_network_status", "1 if the chip's network port is healthy, else 0.",
             sensors.network_healthy);
  series.add("npu_chip_info_temperature", "Temperature in degrees Celsius.", chip.readings.temperature);
  series.add("npu_chip_info_hbm_temperature", "Temperature of the HBM in degrees Celsius.",
             sensors.hbm_temperature);
  series.add("npu_chip_info_power", "Power in watts.", chip.readings.power_deciwatts / 10.0);
  series.add("npu_chip_info_voltage", "Voltage in volts.", sensors.centivolts / 100.0);
  series.add("npu_chip_info_aicore_current_freq", "AI Core frequency in MHz.", sensors.aicore_megahertz);
  for (std::size_t index = 0; index < std::min(sensors.error_codes.size(), most_error_codes); ++index) {
    series.add(index == 0 ? "npu_chip_info_error_code" : fmt::format("npu_chip_info_error_code_{}", index),
               "An error code that the chip reports.", sensors.error_codes[index]);
  }
}

void add_identity(const ChipSurvey& chip, const Holding* holder, const ChipSeries& series) {
  const ChipSensors& sensors = chip.readings.sensors;
  const Labels named{{"id", std::to_string(chip.chip.id)},
                     {"name", sensors.full_name},
                     {"vdie_id", chip.chip.die_id},
                     {"pcie_bus_info", chip.chip.pci_address}};
  if (!sensors.full_name.empty())
    series.page.add("npu_chip_info_name", "1, with the chip's name, type and version.",
                    named + pod_labels(holder), 1);
  if (!sensors.serial_number.empty())
    series.add("npu_chip_info_serial_number", "1, with the card's serial number.", 1,
               {{"serial_number", sensors.serial_number}});
  if (!chip.chip.product.empty())
    series.add("npu_chip_info_product_type", "1, with the product's name.", 1,
               {{"product_type", chip.chip.product}});
}

void add_links(const ChipLinkReadings& links, const ChipSeries& series) {
  const auto& [counters, bandwidth] = links;
  series.add_all("npu_chip_info_hbm_ecc_", "The HBM's error correction.", counters.hbm_ecc);
  series.add_all("npu_chip_info_hccs_statistic_info_", "Packets or errors on an HCCS link.", counters.hccs);
  series.add_all("npu_chip_info_sio_", "Errors on the link between the dies.", counters.sio);
  series.add_all("npu_chip_", "A counter of the chip's network port.", counters.network);
  series.add_all("npu_chip_info_hccs_bandwidth_info_", "HCCS traffic in GB/s, or its sampling time in ms.",
                 bandwidth.hccs);
  series.add_all("npu_chip_info_bandwidth_", "Traffic of the chip's network port in MB/s.",
                 bandwidth.network);
  constexpr std::string_view pcie_help = "PCIe traffic in MB/ms.";
  series.add_all("npu_chip_info_pcie_", pcie_help, bandwidth.pcie_lowest, {{"pcie_bw_type", "minPcieBw"}});
  series.add_all("npu_chip_info_pcie_", pcie_help, bandwidth.pcie_highest, {{"pcie_bw_type", "maxPcieBw"}});
  series.add_all("npu_chip_info_pcie_", pcie_help, bandwidth.pcie_average, {{"pcie_bw_type", "avgPcieBw"}});
}

}  // namespace

Labels hardware_labels(const Chip& chip) {
  return {{"model_name", chip.name}, {"vdie_id", chip.die_id}, {"pcie_bus_info", chip.pci_address}};
}

Labels pod_labels(const Holding* holding) {
  const Pod pod =
      holding == nullptr ? Pod() : holding->lease.pod.value_or(Pod{.container = holding->label()});
  return {{"namespace", pod.namespace_name}, {"pod_name", pod.name}, {"container_name", pod.container}};
}

Labels chip_labels(const Chip& chip, const Holding* holding) {
  return Labels{{"id", std::to_string(chip.id)}} + hardware_labels(chip) + pod_labels(holding);
}

void add_chip_metrics(const Survey& survey, const LinkReadings& links, Exposition& page) {
  constexpr std::string_view chip_up_help = "1 if the chip answered.";
  std::set<int> cards;
  for (const ChipSurvey& chip : survey.chips) {
    const std::vector<const Holding*> holders = survey.holders_of(chip.chip.id);
    const Holding* only_holder = holders.size() == 1 ? holders.front() : nullptr;
    const ChipSeries series{page, chip_labels(chip.chip, only_holder)};
    add_load(chip, series);
    add_condition(chip, series);
    add_identity(chip, only_holder, series);
    if (links.contains(chip.chip.id)) add_links(links.at(chip.chip.id), series);
    const Labels id{{"id", std::to_string(chip.chip.id)}};
    page.add("vnpu_chip_up", chip_up_help, id, 1);
    page.add("vnpu_chip_shared", "1 if share mode is on.", id, chip.state.shared ? 1 : 0);
    if (chip.slices)
      page.add("vnpu_chip_slices", "Slices of the chip, whoever made them.", id,
               static_cast<double>(chip.slices->slices.size()));
    if (chip.chip.card >= 0) cards.insert(chip.chip.card);
  }
  for (const auto& [chip, error] : survey.silent_chips)
    page.add("vnpu_chip_up", chip_up_help, {{"id", std::to_string(chip)}}, 0);
  if (!survey.driver_error)
    page.add("machine_npu_nums", "The number of chips.", {},
             static_cast<double>(survey.chips.size() + survey.silent_chips.size()));
  if (!cards.empty())
    page.add("machine_card_nums", "The number of cards.", {}, static_cast<double>(cards.size()));
}

}  // namespace vnpu
