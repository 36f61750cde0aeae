#pragma once

#include <algorithm>
#include <string>

#include "core/driver/ids.hpp"
#include "device-plugin/model/node.hpp"
#include "tests/unit/core/support.hpp"

namespace vnpu::plugin {

inline const std::string shares = "vnpu.ascend/memory-gib";
inline const std::string whole_chips = "vnpu.ascend/chip";
inline const std::string slices = "vnpu.ascend/vir05_1c_16g";

// Healthy 910B3 chips, four to a NUMA node, of which programs can have 60 GiB each.
inline Node node_with(int chips, const std::string& config) {
  Node node{.host = {.config = parse_config(config)}};
  DriverFacts facts{.topology = Topology(), .table = built_in_chip_table()};
  node.host.nodes.names = {"davinci_manager", "devmm_svm", "hisi_hdc"};
  for (int id = 0; id < chips; ++id) {
    node.host.nodes.chips.push_back(id);
    node.host.nodes.names.push_back(node_name(id));
    facts.cards[id] = id;
    facts.topology->chips.push_back(id);
    facts.chips[id] = {.chip = Chip{.id = id,
                                    .card = id,
                                    .name = "910B3",
                                    .numa_node = id / 4,
                                    .aicore = 20,
                                    .memory_bytes = 64 * gib,
                                    .has_hbm = true},
                       .state = ChipState{.chip = id, .health = 0},
                       .slices = ChipSlices{.free_aicore = 20, .free_aicpu = 7},
                       .confirmed = true};
  }
  std::ranges::sort(node.host.nodes.names);
  node.host.facts = std::move(facts);
  return node;
}

inline DeviceIds healthy_ids(const Node& node, const std::string& resource) {
  DeviceIds ids;
  Offers offers = offers_of(node).offers;
  for (const Device& device : offers[resource]) {
    if (device.healthy) ids.insert(device.id);
  }
  return ids;
}

// What the scheduler takes to be free.
inline std::size_t room_of(const Node& node, const std::string& resource) {
  return healthy_ids(node, resource).size() - held_ids(node.held, resource).size();
}

// Picks ids as kubelet does: an init container's first, then the preferred ones, then any.
inline Answer admit(Node& node, const std::string& resource, std::size_t count,
                    const std::string& pod = "pod", const DeviceIds& reusable = {}) {
  PreferenceQuery query{.available = healthy_ids(node, resource), .count = count};
  for (const std::string& id : held_ids(node.held, resource)) query.available.erase(id);
  DeviceIds ids;
  const auto take_from = [&](const DeviceIds& from) {
    for (auto id = from.rbegin(); id != from.rend() && ids.size() < count; ++id) ids.insert(*id);
  };
  take_from(reusable);
  query.required = ids;
  query.available.insert(ids.begin(), ids.end());
  if (ids.size() < count) take_from(preferred_ids(node, resource, query));
  take_from(query.available);
  if (ids.size() < count) throw Error("cannot admit the pod", "too few devices are healthy", "wait");
  Answer answer = allocate_ids(node, resource, ids);
  answer.grant.pod_uid = pod;
  answer.grant.container = "model";
  node.held.push_back(answer.grant);
  node.known.push_back(answer.grant);
  return answer;
}

inline Lease lease_of_pod(const std::string& pod, const GrantedDevice& device) {
  return {.id = pod, .devices = {device}, .pod = Pod{"default", pod, pod, "model"}};
}

}  // namespace vnpu::plugin
