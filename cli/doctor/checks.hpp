#pragma once

#include "cli/doctor/report.hpp"
#include "cli/observe/survey.hpp"
#include "core/host/snapshot.hpp"

// These are the doctor's checks of a host. None of them changes anything.
namespace vnpu::doctor {

// The host is read once, and every check looks at that reading.
struct Examination {
  const HostHandles& host;
  const Survey& survey;
  const Snapshot& snapshot;
  const DeviceNodes& nodes = snapshot.nodes;
};

// Checks our own programs and the real runtime.
void check_software(const Config& config, Report& report);

void check_engines(Report& report);

// Checks the driver's files, its answers and its device nodes.
void check_driver(const Examination& exam, Report& report);
void check_nodes(const Examination& exam, Report& report);

// Checks the cordons and the pools.
void check_layout(const Examination& exam, Report& report);

// Checks the state directory, its locks and its leases.
void check_state(const Examination& exam, Report& report);

// Previews a start in each pool, and on the chips that are in no pool.
void try_starts(const Examination& exam, Report& report);

// Whether a CDI file gives NPUs to containers, which then need no shim.
[[nodiscard]] bool has_cdi_file();

// Returns "25.2.0", or "of unknown version".
[[nodiscard]] std::string driver_version(const Config& config);

// Returns "chip 3" or "chips 0-2,5".
[[nodiscard]] std::string name_chips(const std::vector<int>& ascending);

}  // namespace vnpu::doctor
