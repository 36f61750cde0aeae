#include "device-plugin/model/offer.hpp"

#include <fmt/core.h>

namespace vnpu::plugin {
namespace {

bool takes_pods(Room& room, int chip, Offer& offer) {
  const Placing placing = room.place_least_on(chip);
  const auto* refusal = std::get_if<Refusal>(&placing);
  if (refusal != nullptr && refusal->kind != RefusalKind::no_room)
    offer.notes.insert(
        fmt::format("chip {} is not offered as {}: {}", chip, room.resource().name, refusal->line()));
  return refusal == nullptr;
}

// Lists a device, and makes it healthy if it is held or some of the room is left.
void list_device(Device device, DeviceIds& unlisted_held, int& room_left, Offer& offer) {
  device.healthy = unlisted_held.erase(device.id) != 0 || room_left-- > 0;
  offer.devices.push_back(std::move(device));
}

void list_chip(Room& room, int chip, DeviceIds& held, Offer& offer) {
  int free = takes_pods(room, chip, offer) ? 1 : 0;
  list_device({.id = chip_device_id(chip), .numa_node = room.numa_node_of(chip)}, held, free, offer);
}

void list_slices(Room& room, int chip, DeviceIds& held, Offer& offer) {
  SliceCount count = room.count_slices(chip);
  if (!takes_pods(room, chip, offer)) count.free = 0;
  for (int index = 0; index < count.when_empty; ++index)
    list_device({.id = slice_device_id(chip, index), .numa_node = room.numa_node_of(chip)}, held, count.free,
                offer);
}

void list_memory(Room& room, DeviceIds& held, Offer& offer) {
  int total = 0;
  for (const int chip : room.resource().chips) {
    total += room.gib_when_empty(chip);
    takes_pods(room, chip, offer);
  }
  // Pods on a chip that has left the pool still hold ids, and the largest share must be healthy beside them.
  int largest = room.largest_share_gib();
  for (int index = 0; index < total || largest > 0; ++index)
    list_device({.id = memory_device_id(index)}, held, largest, offer);
}

}  // namespace

Offer make_offer(Room& room, const DeviceIds& held) {
  Offer offer;
  DeviceIds unlisted = held;
  if (room.resource().mode == PoolMode::shared) list_memory(room, unlisted, offer);
  for (const int chip : room.resource().chips) {
    if (room.resource().mode == PoolMode::exclusive) list_chip(room, chip, unlisted, offer);
    if (room.resource().mode == PoolMode::sliced) list_slices(room, chip, unlisted, offer);
  }
  for (Device& device : only_held(unlisted)) offer.devices.push_back(std::move(device));
  return offer;
}

std::vector<Device> only_held(const DeviceIds& held) {
  std::vector<Device> devices;
  devices.reserve(held.size());
  for (const std::string& id : held) devices.push_back({.id = id, .healthy = true});
  return devices;
}

}  // namespace vnpu::plugin
