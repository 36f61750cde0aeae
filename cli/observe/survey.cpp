#include "cli/observe/survey.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "abi/container_layout.hpp"
#include "cli/observe/engine_names.hpp"
#include "cli/observe/find_lease.hpp"
#include "cli/observe/processes.hpp"
#include "core/base/root_dir.hpp"
#include "core/base/text.hpp"
#include "core/driver/ids.hpp"
#include "core/usage/ledger_reader.hpp"

namespace vnpu {
namespace {

std::optional<ChipSlices> slices_if_known(Driver& driver, int chip) {
  try {
    return driver.slices(chip);
  } catch (const DriverError& error) {
    if (error.code() == 0) throw;
    return std::nullopt;
  }
}

void survey_chips(Driver& driver, Survey& survey) {
  try {
    const Inventory inventory = driver.inventory();
    for (const Chip& chip : inventory.chips) {
      survey.chips.push_back({chip, inventory.state_of(chip.id),
                              driver.readings(chip.id, ReadingScope::usage),
                              slices_if_known(driver, chip.id)});
    }
  } catch (const Error& error) {
    survey.chips.clear();
    survey.driver_error = error;
  }
}

// Nothing if the ledger is damaged. It is absent until the container first uses an NPU.
std::optional<std::vector<DeviceUsage>> ledger_of(int pid) {
  try {
    const UniqueFd file =
        RootDir(fmt::format("/proc/{}/root", pid)).open_regular(container_layout::ledger_file);
    return file ? read_ledger(file.get()) : std::vector<DeviceUsage>();
  } catch (const Error&) {
    return std::nullopt;
  }
}

void add_ledger(Holding& holding) {
  const Process& init = holding.lease.holder.process;
  if (holding.lease.devices.front().memory_limit == 0 || !runs_here(init)) return;
  const auto ledger = ledger_of(init.pid);
  if (!runs_here(init)) return;
  holding.ledger_damaged = !ledger;
  if (!ledger) return;
  for (DeviceHolding& device : holding.devices) {
    device.ledger_bytes = 0;
    for (const DeviceUsage& usage : *ledger) {
      if (static_cast<int>(usage.device) != device.granted.id) continue;
      device.ledger_bytes = usage.used_bytes;
      device.refusals = usage.refusals;
    }
  }
}

std::uint64_t size_of_device(const ChipSurvey& chip, int id) {
  if (!is_slice_id(id)) return chip.chip.memory_bytes;
  const Slice* slice = chip.slices ? chip.slices->find(id) : nullptr;
  return slice == nullptr ? 0 : slice->memory_bytes;
}

// A privileged container sees every chip, and counts them all.
int index_inside(const Lease& lease, int id, const DeviceNodes& nodes) {
  const std::vector<int> visible = lease.privileged ? nodes.chips : lease.device_ids();
  return static_cast<int>(std::ranges::lower_bound(visible, id) - visible.begin());
}

Holding describe_holding(Lease lease, const Survey& survey, const DeviceNodes& nodes) {
  Holding holding{.lease = std::move(lease)};
  if (!holding.lease.holder.is_container) holding.state = Holding::starting;
  if (is_gone(holding.lease.holder)) holding.state = Holding::ended;
  for (const GrantedDevice& device : holding.lease.devices) {
    const ChipSurvey* chip = survey.find_chip(chip_of(device.id));
    holding.devices.push_back({.granted = device,
                               .index = index_inside(holding.lease, device.id, nodes),
                               .size_bytes = chip == nullptr ? 0 : size_of_device(*chip, device.id)});
  }
  if (holding.state == Holding::running) add_ledger(holding);
  return holding;
}

// Moves the container's processes from the survey's others to its devices.
void claim_processes(Holding& holding, Survey& survey) {
  const Process& init = holding.lease.holder.process;
  const Enclosure enclosure(init.pid);
  if (holding.state != Holding::running || survey.driver_error || !runs_here(init)) return;
  for (DeviceHolding& device : holding.devices) {
    const ChipSurvey* chip = survey.find_chip(chip_of(device.granted.id));
    if (chip == nullptr || !chip->readings.lists_processes) continue;
    std::uint64_t bytes = 0;
    std::erase_if(survey.other_processes, [&](const OtherProcess& process) {
      if (process.chip != chip_of(device.granted.id) || !enclosure.holds(process.pid)) return false;
      bytes += process.bytes;
      device.pids.push_back(process.pid);
      return true;
    });
    device.driver_bytes = bytes;
  }
}

std::vector<OtherProcess> processes_on_chips(const std::vector<ChipSurvey>& chips) {
  std::vector<OtherProcess> processes;
  for (const ChipSurvey& chip : chips) {
    for (const ProcessMemory& process : chip.readings.processes) {
      const std::uint64_t space = mount_namespace_of(process.pid);
      processes.push_back({chip.chip.id, process.pid,
                           std::string(trim(read_process_file(process.pid, "comm"))), process.bytes,
                           space != 0 && space != mount_namespace_of(::getpid())});
    }
  }
  return processes;
}

}  // namespace

std::optional<std::uint64_t> DeviceHolding::used_bytes() const {
  return std::max(ledger_bytes, driver_bytes);
}

std::uint64_t DeviceHolding::tolerance_bytes() const {
  constexpr std::uint64_t for_each_process = 256 << 20;
  return granted.memory_limit / 50 + pids.size() * for_each_process;
}

bool DeviceHolding::is_over_limit() const {
  return granted.memory_limit != 0 && driver_bytes.value_or(0) > granted.memory_limit + tolerance_bytes();
}

std::string Holding::label() const { return container_label(lease, name); }

std::string Holding::title() const {
  return lease.pod ? lease.holder_name() : "container " + printable(label());
}

bool Holding::cannot_be_freed() const {
  return state == ended && lease.slice && !lease.slice->last_failure.empty();
}

const ChipSurvey* Survey::find_chip(int id) const {
  const auto found = std::ranges::find_if(chips, [&](const ChipSurvey& chip) { return chip.chip.id == id; });
  return found == chips.end() ? nullptr : &*found;
}

std::vector<const Holding*> Survey::holders_of(int device) const {
  std::vector<const Holding*> holders;
  for (const Holding& holding : holdings) {
    if (holding.state != Holding::ended && holding.lease.find(device) != nullptr) holders.push_back(&holding);
  }
  return holders;
}

Survey survey_host(Host& host) {
  Survey survey;
  survey_chips(host.driver(), survey);
  if (is_rootless()) return survey;
  survey.other_processes = processes_on_chips(survey.chips);
  LeaseListing listing = host.store().list();
  survey.damaged = std::move(listing.damaged);
  std::erase_if(listing.leases, [](const Lease& lease) { return lease.devices.empty(); });
  std::ranges::sort(listing.leases, {},
                    [](const Lease& lease) { return std::pair(lease.devices.front().id, lease.created); });
  const EngineNames names;
  const DeviceNodes nodes = host.nodes();
  for (Lease& lease : listing.leases) {
    Holding holding = describe_holding(std::move(lease), survey, nodes);
    holding.name = names.name_of(holding.lease.container);
    claim_processes(holding, survey);
    survey.holdings.push_back(std::move(holding));
  }
  return survey;
}

std::string titles_of(const std::vector<const Holding*>& holdings) {
  std::vector<std::string> titles(holdings.size());
  std::ranges::transform(holdings, titles.begin(), &Holding::title);
  return join(titles);
}

const char* health_name(int health) {
  static constexpr std::array names{"good", "minor", "major", "critical"};
  return health >= 0 && health < std::ssize(names) ? names[health] : "unknown";
}

}  // namespace vnpu
