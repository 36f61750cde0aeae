// Hardware slices: ids, capacity and lifetime.
#include <algorithm>

#include "abi/dcmi.hpp"
#include "sim/machine/machine.hpp"

namespace vnpu::sim {
namespace {

bool fits(const Model& model, const Template& shape, const Template& room) {
  // The first 910 takes fifteen one-CPU slices although it has fourteen AI CPUs.
  const bool cpus_fit = shape.cpus <= room.cpus || model.family == Family::ascend910;
  return cpus_fit && shape.cores <= room.cores && shape.memory_mib <= room.memory_mib &&
         shape.media_percent <= room.media_percent;
}

}  // namespace

std::vector<Slice> Machine::slices_on(int chip) const {
  std::vector<Slice> found;
  for (const auto& [id, slice] : slices_) {
    if (slice.chip == chip) found.push_back(slice);
  }
  return found;
}

Template Machine::unsliced(int chip) const {
  Template room{"", model.cores, model.cpus, model.sliceable_mib, 100};
  for (const Slice& slice : slices_on(chip)) {
    room.cores -= slice.shape->cores;
    room.cpus = std::max(0, room.cpus - slice.shape->cpus);
    room.memory_mib -= slice.shape->memory_mib;
    room.media_percent -= slice.shape->media_percent;
  }
  return room;
}

int Machine::create_slice(int chip, std::string_view template_name, std::uint32_t& id) {
  if (model.templates.empty()) return dcmi::kUnsupported;
  const Template* shape = model.find_template(template_name);
  const std::uint32_t first = dcmi::kFirstVdevId + dcmi::kVdevsPerChip * chip;
  const std::uint32_t end = first + model.slice_slots();
  if (shape == nullptr || (id != dcmi::kAutomaticId && (id < first || id >= end)))
    return dcmi::kInvalidParameter;
  sweep();
  if (in_use(chip)) return dcmi::kResourceOccupied;

  std::uint32_t chosen = id == dcmi::kAutomaticId ? first : id;
  while (id == dcmi::kAutomaticId && chosen < end && find_slice(chosen) != nullptr) ++chosen;
  if (chosen == end || find_slice(chosen) != nullptr || !fits(model, *shape, unsliced(chip))) {
    return dcmi::kInternalError;
  }
  const Slice slice{static_cast<int>(chosen), chip, shape};
  on_slice_change(slice.id, true);
  slices_[slice.id] = slice;
  id = chosen;
  return dcmi::kOk;
}

int Machine::destroy_slice(int chip, std::uint32_t id) {
  if (model.templates.empty()) return dcmi::kUnsupported;
  std::vector<Slice> doomed = slices_on(chip);
  if (id != dcmi::kAllVdevs) {
    std::erase_if(doomed, [&](const Slice& slice) { return static_cast<std::uint32_t>(slice.id) != id; });
    if (doomed.empty()) return dcmi::kInvalidParameter;
  }
  sweep();
  if (std::ranges::any_of(doomed, [&](const Slice& slice) { return in_use(slice.id); })) {
    return dcmi::kResourceOccupied;
  }
  for (const Slice& slice : doomed) remove_slice(slice.id);
  return dcmi::kOk;
}

void Machine::remove_slice(int id) {
  // Whoever still uses it is cut off, and has no claim on a later slice with this id.
  for (const auto& container : containers_) {
    if (std::ranges::count(container->devices, id) == 0) continue;
    container->ended = true;
    container->stale = false;
  }
  for (const auto& process : std::vector(processes_)) {
    if (std::ranges::count(process->devices, id) == 0) continue;
    release(*process);
    process->devices.clear();
  }
  slices_.erase(id);
  on_slice_change(id, false);
}

}  // namespace vnpu::sim
