// npu-exporter's series for containers, slices and processes. Its labels do not include the lease, and
// Prometheus drops a sample whose labels repeat, so the figures of devices with equal labels are added up.
#include <charconv>
#include <cmath>
#include <map>

#include "cli/monitor/metric_groups.hpp"
#include "core/driver/ids.hpp"

namespace vnpu {
namespace {

constexpr double bytes_per_mib = 1 << 20;
constexpr double bytes_per_kib = 1 << 10;

class SummedSamples {
 public:
  void add(std::string_view name, std::string_view help, const Labels& labels, double value) {
    samples_.try_emplace({name, labels.text()}, Sample{help, labels}).first->second.value += value;
  }

  // For a figure that has no sum, such as the constant 1.
  void set(std::string_view name, std::string_view help, const Labels& labels, double value) {
    samples_.insert_or_assign({name, labels.text()}, Sample{help, labels, value});
  }

  void write_to(Exposition& page) const {
    for (const auto& [key, sample] : samples_) page.add(key.first, sample.help, sample.labels, sample.value);
  }

 private:
  struct Sample {
    std::string_view help;
    Labels labels;
    double value = 0;
  };

  std::map<std::pair<std::string_view, std::string>, Sample> samples_;
};

// The exporter joins a pod's three names with underscores.
std::string joined_name(const Holding& holding) {
  const std::optional<Pod>& pod = holding.lease.pod;
  return pod ? fmt::format("{}_{}_{}", pod->namespace_name, pod->name, pod->container) : holding.label();
}

// A template's name starts with its number of AI Cores, as in "vir05_1c_16g".
int cores_of_slice(const ChipSurvey& chip, int id) {
  const Slice* slice = chip.slices ? chip.slices->find(id) : nullptr;
  int cores = 0;
  if (slice != nullptr && slice->template_name.starts_with("vir")) {
    const std::string& name = slice->template_name;
    std::from_chars(name.data() + 3, name.data() + name.size(), cores);
  }
  return cores;
}

// Returns -1 where nothing measures the container's load apart from that of others.
int aicore_percent_of(const ChipSurvey& chip, const DeviceHolding& device, bool has_chip_alone) {
  const std::map<int, int>& by_slice = chip.readings.sensors.slice_aicore_percent;
  if (by_slice.contains(device.granted.id)) return by_slice.at(device.granted.id);
  if (has_chip_alone) return chip.readings.aicore_percent;
  return device.chip_time ? static_cast<int>(std::lround(device.chip_time->recent_percent)) : -1;
}

void add_slice_series(const ChipSurvey& chip, const Holding& holding, const DeviceHolding& device,
                      SummedSamples& samples) {
  const Labels slice{{"id", std::to_string(chip.chip.id)},
                     {"model_name", chip.chip.name},
                     {"v_dev_id", std::to_string(device.granted.id)},
                     {"aicore_count", fmt::format("{}.00", cores_of_slice(chip, device.granted.id))}};
  const Labels labels = slice + pod_labels(&holding) + Labels{{"is_virtual", "true"}};
  if (device.size_bytes != 0)
    samples.set("vnpu_pod_total_memory", "The slice's memory in KiB.", labels,
                static_cast<double>(device.size_bytes) / bytes_per_kib);
  if (const auto used = device.used_bytes())
    samples.add("vnpu_pod_used_memory", "The slice's memory in use, in KiB.", labels,
                static_cast<double>(*used) / bytes_per_kib);
  if (const int percent = aicore_percent_of(chip, device, false); percent >= 0)
    samples.set("vnpu_pod_aicore_utilization", "The slice's AI Core use in percent.", labels, percent);
}

void add_container_series(const ChipSurvey& chip, const Holding& holding, const DeviceHolding& device,
                          bool has_chip_alone, SummedSamples& samples) {
  const Labels info =
      Labels{{"npuID", std::to_string(chip.chip.id)}} + hardware_labels(chip.chip) + pod_labels(&holding) +
      Labels{{"containerID", holding.lease.container}, {"containerName", joined_name(holding)}};
  samples.set("npu_container_info", "1 for each chip of a container.", info, 1);

  const Labels labels = chip_labels(chip.chip, &holding);
  if (device.allowed_bytes() != 0) {
    samples.add("container_npu_total_memory", "The memory that the container may use, in MiB.", labels,
                static_cast<double>(device.allowed_bytes()) / bytes_per_mib);
  }
  // For a whole chip the exporter gives the chip's own figure, which includes the driver's reserve.
  std::optional<std::uint64_t> used = device.used_bytes();
  if (has_chip_alone && device.limit_bytes() == 0 && chip.readings.used_memory_bytes >= 0)
    used = chip.readings.used_memory_bytes;
  if (used)
    samples.add("container_npu_used_memory", "The memory that the container uses, in MiB.", labels,
                static_cast<double>(*used) / bytes_per_mib);
  if (const int percent = aicore_percent_of(chip, device, has_chip_alone); percent >= 0)
    samples.set("container_npu_utilization", "The container's AI Core use in percent.", labels, percent);
}

void add_process_series(const ChipSurvey& chip, const std::string& pid, const Holding* owner,
                        std::uint64_t bytes, SummedSamples& samples) {
  const Pod pod = owner == nullptr ? Pod() : owner->lease.pod.value_or(Pod());
  const Labels process{{"namespace", pod.namespace_name},
                       {"pod_name", pod.name},
                       {"container_name", owner == nullptr ? "" : joined_name(*owner)},
                       {"process_id", pid},
                       {"container_id", owner == nullptr ? "" : owner->lease.container}};
  samples.add("npu_chip_info_process_info", "A process's memory on the chip, in MiB.",
              Labels{{"id", std::to_string(chip.chip.id)}} + hardware_labels(chip.chip) + process,
              static_cast<double>(bytes) / bytes_per_mib);
}

void add_series_of_chip(const ChipSurvey& chip, const Survey& survey, SummedSamples& samples) {
  const std::vector<const Holding*> holders = survey.holders_of(chip.chip.id);
  const Holding* only_holder = holders.size() == 1 ? holders.front() : nullptr;
  std::map<int, const Holding*> owner_by_pid;
  for (const Holding& holding : survey.holdings) {
    for (const DeviceHolding& device : holding.devices) {
      if (!holding.has_container() || chip_of(device.granted.id) != chip.chip.id) continue;
      add_container_series(chip, holding, device, &holding == only_holder, samples);
      if (is_slice_id(device.granted.id)) add_slice_series(chip, holding, device, samples);
      for (const int pid : device.pids) owner_by_pid[pid] = &holding;
    }
  }
  for (const ProcessMemory& process : chip.readings.processes)
    add_process_series(chip, std::to_string(process.pid), owner_by_pid[process.pid], process.bytes, samples);
  if (chip.readings.lists_processes && chip.readings.processes.empty())
    add_process_series(chip, "", only_holder, 0, samples);
}

}  // namespace

void add_exporter_container_metrics(const Survey& survey, Exposition& page) {
  SummedSamples samples;
  for (const ChipSurvey& chip : survey.chips) add_series_of_chip(chip, survey, samples);
  samples.write_to(page);
}

}  // namespace vnpu
