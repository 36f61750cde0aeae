#include "cli/observe/attribution.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>

#include "cli/observe/processes.hpp"
#include "core/base/text.hpp"
#include "core/driver/ids.hpp"

namespace vnpu {
namespace {

struct PlacedProcess {
  ProcessMemory memory;
  ProcessPlace place;
};

// The processes that no container has claimed yet, for each chip whose processes the driver has listed.
using UnclaimedProcesses = std::map<int, std::vector<PlacedProcess>>;

UnclaimedProcesses place_processes(const std::vector<ChipSurvey>& chips) {
  UnclaimedProcesses unclaimed;
  for (const ChipSurvey& chip : chips) {
    if (!chip.readings.lists_processes) continue;
    std::vector<PlacedProcess>& processes = unclaimed[chip.chip.id];
    for (const ProcessMemory& process : chip.readings.processes)
      processes.push_back({process, place_of_process(process.pid)});
  }
  return unclaimed;
}

void claim_processes(Holding& holding, UnclaimedProcesses& unclaimed) {
  std::map<int, std::vector<DeviceHolding*>> devices_by_chip;
  for (DeviceHolding& device : holding.devices)
    devices_by_chip[chip_of(device.granted.id)].push_back(&device);
  const Process& init = holding.lease.holder.process;
  std::optional<ContainerBoundary> boundary;
  for (const auto& [chip, devices] : devices_by_chip) {
    const auto listed = unclaimed.find(chip);
    if (listed == unclaimed.end()) continue;
    if (!boundary && !listed->second.empty()) {
      boundary.emplace(init.pid);
      if (!runs_here(init)) return;
    }
    std::uint64_t bytes = 0;
    std::vector<int> pids;
    std::erase_if(listed->second, [&](const PlacedProcess& process) {
      if (!boundary->holds(process.place)) return false;
      bytes += process.memory.bytes;
      pids.push_back(process.memory.pid);
      return true;
    });
    set_driver_count(devices, bytes, pids);
  }
}

}  // namespace

void set_driver_count(const std::vector<DeviceHolding*>& devices, std::uint64_t bytes,
                      const std::vector<int>& pids) {
  ChipTotal total{.driver_bytes = bytes, .processes = pids.size()};
  std::uint64_t left = bytes;
  for (DeviceHolding* device : devices) {
    const std::uint64_t part = std::min(left, device->ledger_bytes.value_or(0));
    device->driver_bytes = part;
    device->pids = pids;
    left -= part;
    total.limit_bytes += device->limit_bytes();
  }
  // What the ledger does not explain is spread evenly.
  for (std::size_t index = 0; index < devices.size(); ++index) {
    DeviceHolding& device = *devices[index];
    device.driver_bytes =
        device.driver_bytes.value_or(0) + left / devices.size() + (index == 0 ? left % devices.size() : 0);
    if (devices.size() > 1) device.with_other_slices = total;
  }
}

void attribute_processes(Survey& survey) {
  UnclaimedProcesses unclaimed = place_processes(survey.chips);
  for (Holding& holding : survey.holdings) {
    if (holding.visible) claim_processes(holding, unclaimed);
  }
  const std::uint64_t host_namespace = mount_namespace_of(::getpid());
  for (const auto& [chip, processes] : unclaimed) {
    for (const auto& [memory, place] : processes) {
      survey.other_processes.push_back(
          {chip, memory.pid, std::string(trim(read_process_file(memory.pid, "comm"))), memory.bytes,
           place.mount_namespace != 0 && place.mount_namespace != host_namespace});
    }
  }
}

}  // namespace vnpu
