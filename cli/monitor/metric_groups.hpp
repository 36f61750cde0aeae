#pragma once

#include "cli/monitor/exposition.hpp"
#include "cli/monitor/link_sampler.hpp"
#include "cli/observe/survey.hpp"
#include "core/host/snapshot.hpp"

// The parts of the metrics page. Names that do not start with "vnpu_", and "vnpu_pod_*", are npu-exporter's.
namespace vnpu {

void add_chip_metrics(const Survey& survey, const LinkReadings& links, Exposition& page);
void add_pool_metrics(const Survey& survey, const Snapshot& snapshot, Exposition& page);
void add_container_metrics(const Survey& survey, Exposition& page);
void add_exporter_container_metrics(const Survey& survey, Exposition& page);

// The labels "model_name", "vdie_id" and "pcie_bus_info".
[[nodiscard]] Labels hardware_labels(const Chip& chip);

// The labels "namespace", "pod_name" and "container_name". All are empty without a holding.
[[nodiscard]] Labels pod_labels(const Holding* holding);

// The labels that npu-exporter gives to most series.
[[nodiscard]] Labels chip_labels(const Chip& chip, const Holding* holding);

}  // namespace vnpu
