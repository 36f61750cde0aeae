#include "cli/observe/survey.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <tuple>

#include "cli/observe/attribution.hpp"
#include "cli/observe/container_files.hpp"
#include "cli/observe/engine_names.hpp"
#include "cli/observe/find_lease.hpp"
#include "cli/observe/processes.hpp"
#include "core/base/text.hpp"
#include "core/driver/ids.hpp"

namespace vnpu {
namespace {

std::optional<ChipSlices> slices_if_known(Driver& driver, int chip) {
  try {
    return driver.slices(chip, std::nullopt);
  } catch (const DriverError& error) {
    if (error.code() == 0) throw;
    return std::nullopt;
  }
}

std::uint64_t size_of_device(const ChipSurvey& chip, int id) {
  if (!is_slice_id(id)) return chip.chip.memory_bytes;
  const Slice* slice = chip.slices ? chip.slices->find(id) : nullptr;
  return slice == nullptr ? 0 : slice->memory_bytes;
}

// CANN counts the devices that it finds in ascending order. A privileged container finds every chip.
void number_devices(Holding& holding, std::vector<int> found, const DeviceNodes& nodes) {
  for (const DeviceHolding& device : holding.devices) found.push_back(device.granted.id);
  const std::set<int> visible = holding.lease.privileged ? std::set(nodes.chips.begin(), nodes.chips.end())
                                                         : std::set(found.begin(), found.end());
  for (DeviceHolding& device : holding.devices)
    device.index = static_cast<int>(std::distance(visible.begin(), visible.lower_bound(device.granted.id)));
}

Holding describe_holding(Lease lease, const Survey& survey, const DeviceNodes& nodes) {
  Holding holding{.lease = std::move(lease)};
  const Holder& holder = holding.lease.holder;
  holding.visible = holder.is_container && !holder.released && runs_here(holder.process);
  if (holding.visible) {
    holding.state = waits_for_start(holder.process.pid) ? Holding::created : Holding::running;
  } else if (is_gone(holder)) {
    holding.state = Holding::ended;
  } else if (!holder.is_container) {
    holding.state = Holding::starting;
  }
  for (const GrantedDevice& device : holding.lease.devices) {
    const ChipSurvey* chip = survey.find_chip(chip_of(device.id));
    holding.devices.push_back(
        {.granted = device,
         .size_bytes = chip == nullptr ? 0 : size_of_device(*chip, device.id),
         .quota_bytes = holding.lease.foreign_quota.value_or(ForeignQuota()).memory_bytes});
    if (holding.has_container() && (device.compute_percent != 0 || device.weight != 0))
      holding.devices.back().chip_time = read_chip_time(device.id, holding.lease.id);
  }
  number_devices(holding, {}, nodes);
  return holding;
}

void add_files(Holding& holding, const ContainerFiles& files, const DeviceNodes& nodes) {
  number_devices(holding, files.devices, nodes);
  const GrantedDevice& limits = holding.lease.devices.front();
  if (limits.is_limited()) holding.preloads_limiter = files.preloads_limiter;
  holding.ledger_damaged = files.ledger_damaged;
  if (limits.memory_limit == 0 || files.ledger_damaged) return;
  for (DeviceHolding& device : holding.devices) {
    const DeviceUsage usage = usage_of(files.ledger, device.granted.id);
    device.ledger_bytes = usage.used_bytes;
    device.refusals = usage.refusals;
  }
}

// A container that has not been started may still have the host's root, so its files are not read.
void add_container_files(std::vector<Holding>& holdings, const DeviceNodes& nodes, ForkedReader& reader) {
  std::vector<Holding*> readable;
  std::vector<const Lease*> leases;
  for (Holding& holding : holdings) {
    if (!holding.visible || holding.state != Holding::running) continue;
    readable.push_back(&holding);
    leases.push_back(&holding.lease);
  }
  const std::vector<std::optional<ContainerFiles>> files = read_container_files(leases, nodes, reader);
  for (std::size_t index = 0; index < files.size(); ++index) {
    readable[index]->files_hang = !files[index];
    if (files[index]) add_files(*readable[index], *files[index], nodes);
  }
}

}  // namespace

std::uint64_t DeviceHolding::limit_bytes() const {
  return granted.memory_limit != 0 ? granted.memory_limit : quota_bytes;
}

std::uint64_t DeviceHolding::allowed_bytes() const { return limit_bytes() != 0 ? limit_bytes() : size_bytes; }

std::optional<std::uint64_t> DeviceHolding::used_bytes() const {
  return std::max(ledger_bytes, driver_bytes);
}

ChipTotal DeviceHolding::chip_total() const {
  return with_other_slices.value_or(ChipTotal{driver_bytes.value_or(0), limit_bytes(), pids.size()});
}

std::uint64_t DeviceHolding::tolerance_bytes() const {
  constexpr std::uint64_t for_each_process = 256 << 20;
  return chip_total().limit_bytes / 50 + chip_total().processes * for_each_process;
}

bool DeviceHolding::is_over_limit() const {
  return limit_bytes() != 0 && chip_total().driver_bytes > chip_total().limit_bytes + tolerance_bytes();
}

std::string Holding::label() const { return container_label(lease, name); }

std::string Holding::title() const {
  return lease.pod ? lease.holder_name() : "container " + printable(label());
}

bool Holding::cannot_be_freed() const {
  return state == ended && lease.slice && !lease.slice->last_failure.empty();
}

std::optional<Error> Survey::driver_trouble() const {
  return silent_chips.empty() ? driver_error : silent_chips.begin()->second;
}

std::vector<int> Survey::chip_ids() const {
  std::vector<int> ids(chips.size());
  std::ranges::transform(chips, ids.begin(), [](const ChipSurvey& chip) { return chip.chip.id; });
  return ids;
}

const ChipSurvey* Survey::find_chip(int id) const {
  const auto found = std::ranges::find_if(chips, [&](const ChipSurvey& chip) { return chip.chip.id == id; });
  return found == chips.end() ? nullptr : &*found;
}

std::vector<int> Survey::chips_on_card_of(int id) const {
  const auto own = cards.find(id);
  if (own == cards.end() || own->second < 0) return {id};
  std::vector<int> ids;
  for (const auto& [chip, card] : cards) {
    if (card == own->second) ids.push_back(chip);
  }
  return ids;
}

std::vector<const Holding*> Survey::holders_of(int device) const {
  std::vector<const Holding*> holders;
  for (const Holding& holding : holdings) {
    if (holding.state != Holding::ended && holding.lease.find(device) != nullptr) holders.push_back(&holding);
  }
  return holders;
}

ChipSurvey survey_chip(Driver& driver, int chip, ReadingScope scope) {
  ChipReport report = driver.report(chip, std::nullopt);
  return {std::move(report.chip), report.state, driver.readings(chip, scope), slices_if_known(driver, chip)};
}

void survey_containers(const HostHandles& host, ForkedReader& reader, Survey& survey) {
  if (is_rootless()) return;
  LeaseListing listing = host.store.list();
  survey.damaged = std::move(listing.damaged);
  std::erase_if(listing.leases, [](const Lease& lease) { return lease.devices.empty(); });
  // A lease's time is in whole seconds, so the holder's start orders those of the same second.
  std::ranges::sort(listing.leases, {}, [](const Lease& lease) {
    return std::tuple(lease.devices.front().id, lease.created, lease.holder.process.start_time);
  });
  const EngineNames names;
  const DeviceNodes nodes = list_device_nodes(host.dev_folder);
  for (Lease& lease : listing.leases) {
    Holding holding = describe_holding(std::move(lease), survey, nodes);
    holding.name = names.name_of(holding.lease);
    survey.holdings.push_back(std::move(holding));
  }
  add_container_files(survey.holdings, nodes, reader);
  attribute_processes(survey);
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
