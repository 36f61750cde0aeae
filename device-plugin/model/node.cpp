#include "device-plugin/model/node.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "device-plugin/model/occupancy.hpp"
#include "device-plugin/model/offer.hpp"

namespace vnpu::plugin {
namespace {

// A chip whose device node has gone keeps its ids.
std::vector<Resource> resources_on(const Snapshot& host) {
  std::set<int> chips(host.nodes.chips.begin(), host.nodes.chips.end());
  chips.insert(host.missing_chips.begin(), host.missing_chips.end());
  return resources_of(host.config, {chips.begin(), chips.end()});
}

// The room for a container that is about to get these ids. If an init container of its pod holds some of
// them, that container will have ended by the time this one starts.
Room room_for(const Node& node, const std::string& name, const DeviceIds& ids) {
  const std::vector<Resource> resources = resources_on(node.host);
  const auto resource = std::ranges::find(resources, name, &Resource::name);
  if (resource == resources.end()) {
    throw Error("cannot give " + name, "this Kubernetes node no longer has a pool for it",
                fmt::format("see the pools in {}", config_file), RefusalKind::not_allowed);
  }
  Grants others = node.held;
  for (Grant& grant : others) {
    if (grant.resource == name)
      std::erase_if(grant.ids, [&](const std::string& id) { return ids.contains(id); });
  }
  return {*resource, occupied_by(node.host, others, node.known)};
}

std::set<int> placed_or_throw(Placing placing) {
  if (const auto* refusal = std::get_if<Refusal>(&placing)) throw Error(*refusal);
  return std::move(std::get<std::set<int>>(placing));
}

// A container stays on the chip of its pod's init container if it can, so that the pod's memory is reserved
// only once.
std::set<int> place_share(const Node& node, Room& room, const DeviceIds& ids) {
  for (const Grant& earlier : node.held) {
    if (!holds_any(earlier, room.resource().name, ids)) continue;
    std::vector<int> chips;
    std::ranges::set_intersection(earlier.chips, room.resource().chips, std::back_inserter(chips));
    const Placing placing = room.place(ids.size(), std::move(chips));
    if (!std::holds_alternative<Refusal>(placing)) return placed_or_throw(placing);
  }
  return placed_or_throw(room.place(ids.size(), room.resource().chips));
}

void require_room_on(int chip, Room& room) {
  (void)placed_or_throw(room.place_least_on(chip));
  if (room.resource().mode == PoolMode::sliced && room.count_slices(chip).free == 0) {
    throw Error(fmt::format("cannot make a {} slice on chip {}", room.resource().slice_template, chip),
                "another container has just taken the room", "create the pod again", RefusalKind::no_room);
  }
}

// Why no pod with this request can ever start, or nothing.
std::optional<std::string> lasting_obstacle(const Grant& grant, Room& room) {
  const Resource& resource = room.resource();
  if (resource.mode == PoolMode::sliced && grant.ids.size() > 1)
    return fmt::format("it asks for {} of {}, and a container can have one slice", grant.ids.size(),
                       resource.name);
  if (resource.mode != PoolMode::exclusive) return std::nullopt;
  const Placing placing = room.place_whole(grant.chips);
  const auto* refusal = std::get_if<Refusal>(&placing);
  if (refusal == nullptr) return std::nullopt;
  if (refusal->kind != RefusalKind::bad_request || grant.ids.size() % 2 == 0) throw Error(*refusal);
  return fmt::format("it asks for {} of {}, and these chips come only in pairs, as the two dies of a card",
                     grant.ids.size(), resource.name);
}

}  // namespace

NodeOffers offers_of(const Node& node) {
  NodeOffers result;
  const Snapshot occupied = occupied_by(node.host, node.held, node.known);
  for (const Resource& resource : resources_on(node.host)) {
    Room room(resource, occupied);
    Offer offer = make_offer(room, held_ids(node.held, resource.name));
    result.offers[resource.name] = std::move(offer.devices);
    result.notes.merge(offer.notes);
  }
  for (const Grant& grant : node.held) {
    if (!result.offers.contains(grant.resource))
      result.offers[grant.resource] = only_held(held_ids(node.held, grant.resource));
  }
  for (const Pool& pool : node.host.config.pools) {
    if (const auto cause = why_not_offered(pool))
      result.notes.insert(fmt::format("the pool {} is not offered, because {}", quote(pool.name), *cause));
  }
  return result;
}

DeviceIds preferred_ids(const Node& node, const std::string& resource, const PreferenceQuery& query) {
  const std::set<int> chips = chips_of_devices(query.available);
  if (chips.empty()) return {};
  Room room = room_for(node, resource, query.required);
  const bool whole = room.resource().mode == PoolMode::exclusive;
  Placing placing = room.place(whole ? query.count : 1, {chips.begin(), chips.end()});
  // kubelet keeps an init container's chips whatever the answer is, so the rest are chosen by themselves.
  if (const auto* chosen = std::get_if<std::set<int>>(&placing);
      whole && chosen != nullptr && !std::ranges::includes(*chosen, chips_of_devices(query.required))) {
    std::vector<int> others;
    std::ranges::set_difference(chips, chips_of_devices(query.required), std::back_inserter(others));
    placing = room.place(query.count - query.required.size(), std::move(others));
  }
  DeviceIds ids = query.required;
  if (const auto* chosen = std::get_if<std::set<int>>(&placing)) {
    for (const std::string& id : query.available) {
      if (ids.size() < query.count && chosen->contains(chip_of_device(id).value_or(-1))) ids.insert(id);
    }
  }
  return ids;
}

Answer allocate_ids(const Node& node, const std::string& resource, const DeviceIds& ids) {
  Room room = room_for(node, resource, ids);
  Grant grant{.resource = resource, .ids = ids, .chips = chips_of_devices(ids)};
  const auto suits_resource = [&](const std::string& id) {
    return mode_of_device(id) == room.resource().mode;
  };
  const bool is_share = room.resource().mode == PoolMode::shared;
  if (ids.empty() || !std::ranges::all_of(ids, suits_resource) || (!is_share && grant.chips.empty()) ||
      !std::ranges::includes(room.resource().chips, grant.chips)) {
    throw Error("cannot give " + resource, "kubelet has picked devices that this resource no longer has",
                "create the pod again", RefusalKind::bad_request);
  }
  for (const int chip : grant.chips) require_room_on(chip, room);
  if (const auto cause = lasting_obstacle(grant, room)) return {grant, variables_for_refusal(*cause)};
  if (is_share) grant.chips = place_share(node, room, ids);
  return {grant, variables_for(grant, room.resource())};
}

}  // namespace vnpu::plugin
