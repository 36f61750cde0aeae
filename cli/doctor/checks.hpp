#pragma once

#include "cli/doctor/report.hpp"
#include "cli/observe/survey.hpp"
#include "core/driver/device_nodes.hpp"

// The doctor's checks of a host. None changes anything.
namespace vnpu::doctor {

struct Examination {
  const HostHandles& host;
  const Survey& survey;
  DeviceNodes nodes;
};

// Our own programs, the real runtime and the engines.
void check_software(const Config& config, Report& report);

// The driver's files, its answers and its nodes.
void check_driver(const Examination& exam, Report& report);

void check_leases(const Examination& exam, Report& report);

// "25.2.0", or "of unknown version".
[[nodiscard]] std::string driver_version(const Config& config);

}  // namespace vnpu::doctor
