#include "cli/monitor/metrics.hpp"

#include <algorithm>

#include "cli/monitor/exposition.hpp"
#include "core/driver/ids.hpp"

namespace vnpu {
namespace {

void add_pod_labels(const Holding* holding, Labels& labels) {
  const Pod pod =
      holding == nullptr ? Pod() : holding->lease.pod.value_or(Pod{.container = holding->label()});
  labels.insert(
      labels.end(),
      {{"namespace", pod.namespace_name}, {"pod_name", pod.name}, {"container_name", pod.container}});
}

// As npu-exporter has them. The container is named if the chip has exactly one.
Labels chip_labels(const Chip& chip, const Survey& survey) {
  Labels labels{{"id", std::to_string(chip.id)},
                {"model_name", chip.name},
                {"vdie_id", chip.die_id},
                {"pcie_bus_info", chip.pci_address}};
  const std::vector<const Holding*> holders = survey.holders_of(chip.id);
  add_pod_labels(holders.size() == 1 ? holders.front() : nullptr, labels);
  return labels;
}

void add_chip_metrics(const ChipSurvey& chip, const Survey& survey, Exposition& page) {
  const Labels labels = chip_labels(chip.chip, survey);
  const auto reading = [&](std::string_view name, std::string_view help, double value) {
    if (value >= 0) page.add(name, help, labels, value);
  };
  const ChipReadings& now = chip.readings;
  reading("npu_chip_info_temperature", "Temperature in degrees Celsius.", now.temperature);
  reading("npu_chip_info_power", "Power in watts.", now.power_deciwatts / 10.0);
  reading("npu_chip_info_health_status", "1 if the chip is healthy, else 0.", chip.state.health == 0 ? 1 : 0);
  reading("npu_chip_info_utilization", "AI Core use in percent.", now.aicore_percent);
  reading("npu_chip_info_vector_utilization", "Vector core use in percent.", now.vector_percent);
  reading("npu_chip_info_overall_utilization", "Use of the whole chip in percent.", now.overall_percent);
  const std::string memory = chip.chip.has_hbm ? "npu_chip_info_hbm" : "npu_chip_info";
  reading(memory + "_used_memory", "Memory in use, in MiB.",
          static_cast<double>(now.used_memory_bytes >> 20));
  if (chip.chip.memory_bytes != 0)
    reading(memory + "_total_memory", "Memory in MiB.", static_cast<double>(chip.chip.memory_bytes >> 20));
  const Labels id{labels.front()};
  page.add("vnpu_chip_shared", "1 if share mode is on.", id, chip.state.shared ? 1 : 0);
  if (chip.slices)
    page.add("vnpu_chip_slices", "Slices of the chip, whoever made them.", id,
             static_cast<double>(chip.slices->slices.size()));
}

// Container ids and pod names can repeat, so the lease keeps the series apart.
Labels holding_labels(const Holding& holding, int device) {
  Labels labels{{"id", std::to_string(chip_of(device))},
                {"v_dev_id", is_slice_id(device) ? std::to_string(device) : ""},
                {"lease", holding.lease.id},
                {"container_id", holding.lease.container}};
  add_pod_labels(&holding, labels);
  return labels;
}

void add_container_metrics(const Holding& holding, const DeviceHolding& device, Exposition& page) {
  const Labels labels = holding_labels(holding, device.granted.id);
  const auto figure = [&](std::string_view name, std::string_view help, std::optional<std::uint64_t> value) {
    if (value) page.add(name, help, labels, static_cast<double>(*value));
  };
  const GrantedDevice& granted = device.granted;
  figure("vnpu_container_info", "1 for each chip or slice that a container holds.", 1);
  figure("vnpu_container_memory_used_bytes", "The larger of the driver's and libvnpu's count.",
         device.used_bytes());
  figure("vnpu_container_memory_driver_bytes", "The driver's count for the container's processes.",
         device.driver_bytes);
  if (granted.compute_percent != 0)
    page.add("vnpu_container_compute_cap_ratio", "The part of the chip's time that it may use.", labels,
             granted.compute_percent / 100.0);
  if (granted.memory_limit == 0) return;
  figure("vnpu_container_memory_limit_bytes", "The memory limit.", granted.memory_limit);
  if (device.ledger_bytes)
    figure("vnpu_container_memory_refusals_total", "Requests for memory that libvnpu refused.",
           device.refusals);
  if (device.driver_bytes)
    figure("vnpu_container_over_limit", "1 if the driver's count is above the limit and its tolerance.",
           device.is_over_limit() ? 1 : 0);
}

}  // namespace

std::string metrics_page(const Survey& survey, std::size_t kills, std::int64_t now) {
  Exposition page;
  page.add("vnpu_build_info", "The release of vnpu-runtime.", {{"version", VNPU_VERSION}}, 1);
  page.add("vnpu_reading_timestamp_seconds", "When these figures were read.", {}, static_cast<double>(now));
  page.add("vnpu_driver_up", "1 if the driver answered.", {}, survey.driver_error ? 0 : 1);
  if (!survey.driver_error)
    page.add("machine_npu_nums", "The number of chips.", {}, static_cast<double>(survey.chips.size()));
  page.add("vnpu_damaged_leases", "Leases that cannot be read.", {},
           static_cast<double>(survey.damaged.size()));
  page.add("vnpu_over_limit_kills_total", "Containers killed for passing their limit.", {},
           static_cast<double>(kills));
  for (const ChipSurvey& chip : survey.chips) add_chip_metrics(chip, survey, page);
  for (const Holding& holding : survey.holdings) {
    for (const DeviceHolding& device : holding.devices) {
      if (holding.state == Holding::running) add_container_metrics(holding, device, page);
      if (holding.state == Holding::ended && holding.lease.slice)
        page.add("vnpu_slice_left_behind", "1 for a slice whose container has ended.",
                 holding_labels(holding, device.granted.id), 1);
    }
  }
  return page.text();
}

}  // namespace vnpu
