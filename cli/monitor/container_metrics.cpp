#include "cli/monitor/metric_groups.hpp"
#include "core/driver/ids.hpp"
#include "core/values/names.hpp"

namespace vnpu {
namespace {

// Container ids and pod names can repeat, so the lease keeps the series apart.
Labels holding_labels(const Holding& holding, int device) {
  const Labels own{{"id", std::to_string(chip_of(device))},
                   {"v_dev_id", is_slice_id(device) ? std::to_string(device) : ""},
                   {"lease", holding.lease.id},
                   {"container_id", holding.lease.container}};
  return own + pod_labels(&holding);
}

void add_device_metrics(const Holding& holding, const DeviceHolding& device, Exposition& page) {
  const GrantedDevice& granted = device.granted;
  const Labels labels = holding_labels(holding, granted.id);
  const auto figure = [&](std::string_view name, std::string_view help, std::optional<std::uint64_t> value) {
    if (value) page.add(name, help, labels, static_cast<double>(*value));
  };
  page.add("vnpu_container_info", "1 for each chip or slice that a container holds.",
           labels + Labels{{"pool", granted.pool}}, 1);
  figure("vnpu_container_started", "0 if the container has been created and not started.",
         holding.state == Holding::running);
  figure("vnpu_container_files_hang", "1 if the container's file system does not answer.",
         holding.files_hang);
  figure("vnpu_container_limiter_preloaded",
         "0 if the container's /etc/ld.so.preload no longer names libvnpu.", holding.preloads_limiter);
  figure("vnpu_container_memory_used_bytes", "The larger of the driver's and libvnpu's count.",
         device.used_bytes());
  figure("vnpu_container_memory_driver_bytes", "The driver's count for the container's processes.",
         device.driver_bytes);
  if (device.allowed_bytes() != 0)
    figure("vnpu_container_memory_allowed_bytes", "The memory limit, or else the size of the chip or slice.",
           device.allowed_bytes());
  if (granted.compute_percent != 0)
    page.add("vnpu_container_compute_cap_ratio", "The part of the chip's time that it may use.", labels,
             granted.compute_percent / 100.0);
  if (granted.weight != 0)
    page.add("vnpu_container_compute_weight", "Its weight in sharing the chip's time.",
             labels + Labels{{"priority", name_of(granted.priority)}}, granted.weight);
  if (device.chip_time) {
    page.add("vnpu_container_chip_time_seconds_total", "The chip time that it has used.", labels,
             device.chip_time->used_seconds);
    page.add("vnpu_container_chip_wait_seconds_total", "The time that it has waited for its neighbours.",
             labels, device.chip_time->waited_seconds);
  }
  if (device.limit_bytes() == 0) return;
  figure("vnpu_container_memory_limit_bytes", "The memory limit.", device.limit_bytes());
  if (device.ledger_bytes)
    figure("vnpu_container_memory_refusals_total", "Requests for memory that libvnpu refused.",
           device.refusals);
  if (device.driver_bytes)
    figure("vnpu_container_over_limit", "1 if the driver's count is above the limit and its tolerance.",
           device.is_over_limit());
}

}  // namespace

void add_container_metrics(const Survey& survey, Exposition& page) {
  for (const Holding& holding : survey.holdings) {
    for (const DeviceHolding& device : holding.devices) {
      if (holding.has_container()) add_device_metrics(holding, device, page);
      if (holding.state == Holding::ended && holding.lease.slice)
        page.add("vnpu_slice_left_behind", "1 for a slice whose container has ended.",
                 holding_labels(holding, device.granted.id), 1);
    }
  }
}

}  // namespace vnpu
