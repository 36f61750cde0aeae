// Who may open a chip: claims by mount namespace, and share mode.
#include <algorithm>

#include "abi/dcmi.hpp"
#include "abi/hal.hpp"
#include "sim/machine/machine.hpp"

namespace vnpu::sim {
namespace {

// Ended containers stay listed for a while, so that their accounts can be read.
constexpr std::ptrdiff_t remembered_containers = 256;

std::vector<int> devices_of(const OpenedNodes& nodes) {
  const std::size_t count = std::min<std::size_t>(nodes.count, nodes.minors.size());
  std::vector<int> devices(nodes.minors.begin(), nodes.minors.begin() + count);
  std::ranges::sort(devices);
  devices.erase(std::unique(devices.begin(), devices.end()), devices.end());
  return devices;
}

}  // namespace

std::shared_ptr<Container> Machine::find_container(std::uint64_t mount_namespace) {
  sweep();  // The kernel gives an ended namespace's number to the next one.
  for (const auto& container : containers_) {
    if (!container->ended && container->mount_namespace == mount_namespace) return container;
  }
  return nullptr;
}

int Machine::admit(const std::shared_ptr<Process>& process) {
  if (!process->nodes.manager || process->nodes.chip_refused) return hal::inner_error;
  Container& container = *process->container;
  if (process->exempt) {
    for (const Chip& chip : chips) {
      if (chip.present) process->devices.push_back(chip.id);
    }
  } else {
    if (const int status = claim(container, process->nodes); status != hal::ok) return status;
    process->devices = container.devices;
  }
  if (std::ranges::count(containers_, process->container) == 0) containers_.push_back(process->container);
  processes_.push_back(process);
  return hal::ok;
}

int Machine::claim(Container& container, const OpenedNodes& nodes) {
  const std::vector<int> devices = devices_of(nodes);
  if (!std::ranges::all_of(devices, [&](int device) { return exists(device); })) return hal::no_device;
  if (!container.devices.empty()) return hal::ok;
  if (devices.empty()) return hal::no_device;
  if (is_slice(devices.front()) != is_slice(devices.back()) || splits_a_card(devices))
    return hal::inner_error;
  for (const int device : devices) {
    if (const int status = may_claim(device); status != hal::ok) return status;
  }
  const auto claims = [](const auto& other) { return !other->ended && !other->devices.empty(); };
  if (static_cast<std::size_t>(std::ranges::count_if(containers_, claims)) >= max_claiming_containers) {
    return hal::inner_error;
  }
  container.devices = devices;
  inherit_stale_record(container);
  return hal::ok;
}

// The driver knows a mount namespace by its address, which the kernel may give to the next one. The simulator
// plays the worst case: a new container always has the address of the last one that ended, and gets its
// chips.
void Machine::inherit_stale_record(Container& container) {
  const auto last =
      std::find_if(containers_.rbegin(), containers_.rend(), [](const auto& other) { return other->stale; });
  if (last == containers_.rend()) return;
  (*last)->stale = false;
  for (const int device : (*last)->devices) {
    const bool is_new = std::ranges::count(container.devices, device) == 0;
    if (is_new && exists(device) && may_claim(device) == hal::ok) container.devices.push_back(device);
  }
  std::ranges::sort(container.devices);
}

int Machine::may_claim(int device) const {
  // A new container takes a device over from one that has ended, even if the record of that one is left.
  const bool is_free = std::ranges::all_of(holders(device), &Container::stale);
  if (is_slice(device)) return is_free ? hal::ok : hal::resource_occupied;
  if (!slices_on(device).empty()) return hal::resource_occupied;
  return chip_of(device).shared || is_free ? hal::ok : hal::resource_occupied;
}

bool Machine::splits_a_card(const std::vector<int>& devices) const {
  if (model.family != Family::a3 || settings.dies_independent || is_slice(devices.front())) return false;
  return std::ranges::any_of(chips, [&](const Chip& chip) {
    const auto on_its_card = [&](int device) { return chip_of(device).card == chip.card; };
    return std::ranges::any_of(devices, on_its_card) && std::ranges::count(devices, chip.id) == 0;
  });
}

void Machine::release(Process& process) {
  for (auto& [id, stream] : process.streams) timeline(stream.device).remove(stream);
  process.streams.clear();
  process.memory.clear();
  std::erase_if(processes_, [&](const auto& other) { return other.get() == &process; });
}

void Machine::sweep() {
  for (const auto& container : containers_) {
    if (container->ended || std::ranges::count(processes_, container, &Process::container) != 0) continue;
    container->ended = !container->first_process_lives();
    container->stale = container->ended && settings.stale_namespaces && !container->devices.empty();
  }
  auto excess = std::ranges::count(containers_, true, &Container::ended) - remembered_containers;
  std::erase_if(containers_, [&](const auto& container) { return container->ended && excess-- > 0; });
}

void Machine::drop_stale_records() {
  sweep();
  for (const auto& container : containers_) container->stale = false;
}

std::vector<const Container*> Machine::holders(int device) const {
  std::vector<const Container*> found;
  for (const auto& container : containers_) {
    if ((!container->ended || container->stale) && std::ranges::count(container->devices, device) != 0)
      found.push_back(container.get());
  }
  return found;
}

bool Machine::in_use(int device) const {
  const auto has_it_open = [&](const auto& process) { return process->memory.contains(device); };
  return !holders(device).empty() || std::ranges::any_of(processes_, has_it_open);
}

int Machine::set_shared(int chip, bool shared) {
  sweep();
  // The two dies of an A3 have one switch.
  const auto affected = [&](const Chip& other) {
    return other.id == chip || (model.family == Family::a3 && other.card == chip_of(chip).card);
  };
  for (const Chip& other : chips) {
    if (affected(other) && !holders(other.id).empty()) return dcmi::kUnsupportedInContainer;
  }
  for (Chip& other : chips) {
    if (affected(other)) other.shared = shared;
  }
  return dcmi::kOk;
}

}  // namespace vnpu::sim
